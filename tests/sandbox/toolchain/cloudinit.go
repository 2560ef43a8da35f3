package toolchain

import (
	"context"
	"os/exec"
	"path/filepath"
)

// CloudInit gives the words that run cloud-init. conda-forge has none, so unless one is installed,
// Debian's is unpacked into the cache. Installing it would have it configure this machine at each boot.
func (in Installer) CloudInit(ctx context.Context) ([]string, error) {
	if installed, err := exec.LookPath("cloud-init"); err == nil {
		return []string{installed}, nil
	}
	prefix, err := in.Conda(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := cached("cloud-init", nil, func(dir string) error {
		const unpack = `mkdir -p "$0" && cd "$0" && apt-get download cloud-init && dpkg-deb --extract cloud-init_*.deb .`
		return run(exec.CommandContext(ctx, "sh", "-c", unpack, dir))
	})
	if err != nil {
		return nil, err
	}
	return []string{"env", "PYTHONPATH=" + filepath.Join(dir, "usr/lib/python3/dist-packages"), filepath.Join(prefix, "bin/python"), "-m", "cloudinit.cmd.main"}, nil
}
