// Package proc starts processes that cannot outlive their parent, however the parent ends.
package proc

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// Group is a process group led by a watchdog. The watchdog kills the group when its input closes,
// which the kernel sees to even if this process is killed.
type Group struct {
	watchdog *exec.Cmd
	lifeline io.Closer
}

// NewGroup starts an empty group.
func NewGroup() (*Group, error) {
	watchdog := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("starting a watchdog: %w", err)
	}
	return &Group{watchdog: watchdog, lifeline: lifeline}, nil
}

// Start starts cmd in the group. The caller waits for it.
func (g *Group) Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.watchdog.Process.Pid}
	return cmd.Start()
}

// Kill ends every process in the group.
func (g *Group) Kill() {
	_ = g.lifeline.Close()
	_ = g.watchdog.Wait() // It kills itself too, so this always reports a signal.
}

// Spawn starts cmd in a group of its own. stop ends the group and waits for cmd.
func Spawn(cmd *exec.Cmd) (stop func(), err error) {
	group, err := NewGroup()
	if err != nil {
		return nil, err
	}
	if err := group.Start(cmd); err != nil {
		group.Kill()
		return nil, err
	}
	return sync.OnceFunc(func() {
		group.Kill()
		_ = cmd.Wait()
	}), nil
}

// Run runs cmd to its end, then ends whatever it left in its group.
func Run(cmd *exec.Cmd) error {
	group, err := NewGroup()
	if err != nil {
		return err
	}
	defer group.Kill()
	if err := group.Start(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}
