// Package tests drives the program through the Automation API, in the sandbox, and reads each
// result back from the cloud and cluster APIs.
package tests

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/shoal-iac/shoal/tests/sandbox"
)

// box is one account, which all tests share.
var box *sandbox.Sandbox

func TestMain(m *testing.M) {
	// An update mostly waits, so more can run than there are cores. A flag still overrides this.
	_ = flag.Set("test.parallel", "4")
	// A test that ran this machine's aws command by mistake would otherwise look for credentials beyond loopback.
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	var err error
	if box, err = sandbox.Start(context.Background(), sandbox.Options{Root: "..", Upstream: sandbox.FindUpstream("..")}); err != nil {
		fmt.Println("starting the sandbox:", err)
		os.Exit(1)
	}
	status := m.Run()
	if err := box.Close(); err != nil {
		fmt.Println("closing the sandbox:", err)
		status = 1
	}
	os.Exit(status)
}
