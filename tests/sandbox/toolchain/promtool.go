package toolchain

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Promtool gives the path of Prometheus's checker. conda-forge's prometheus has only the server, so unless one is
// installed, Debian's is unpacked into the cache. It is in the package prometheus until Debian 12.
func Promtool(ctx context.Context) (string, error) {
	if installed, err := exec.LookPath("promtool"); err == nil {
		return installed, nil
	}
	dir, err := cached("promtool", nil, func(dir string) error {
		const unpack = `mkdir -p "$0" && cd "$0" && { apt-get download promtool || apt-get download prometheus; } && ` +
			`dpkg-deb --fsys-tarfile *.deb | tar -x ./usr/bin/promtool && rm *.deb`
		return run(exec.CommandContext(ctx, "sh", "-c", unpack, dir))
	})
	if err != nil {
		return "", fmt.Errorf("there is no promtool on PATH, and none could be unpacked: %w", err)
	}
	return filepath.Join(dir, "usr/bin/promtool"), nil
}
