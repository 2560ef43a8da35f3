package toolchain

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// complete is the marker that tells a whole folder from half of one, since a conda prefix cannot be moved into place.
const complete = ".complete"

func cacheFolder(name string, sources []string, flags string) (string, error) {
	hash := sha256.New()
	hash.Write([]byte(flags))
	for _, source := range sources {
		data, err := os.ReadFile(source)
		if err != nil {
			return "", err
		}
		hash.Write(data)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "shoal", fmt.Sprintf("%s-%x", name, hash.Sum(nil)[:6])), nil
}

// cached returns the folder for these sources, and has create fill it if need be.
func cached(name string, sources []string, create func(dir string) error) (string, error) {
	dir, err := cacheFolder(name, sources, "")
	if err != nil {
		return "", err
	}
	return dir, fill(dir, create)
}

// fill has create make a folder, unless it is complete.
func fill(dir string, create func(dir string) error) error {
	unlock, err := lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	if isComplete(dir) {
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := create(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, complete), nil, 0o644)
}

func isComplete(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, complete))
	return err == nil
}

// lock keeps other processes from making path at the same time.
func lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(path + ".lock")
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		unlock()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return unlock, nil
}
