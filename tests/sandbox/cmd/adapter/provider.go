package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
)

// providerSettings has what tf5server of terraform-plugin-go expects of its caller. With no certificate among them, the
// provider serves its Unix socket without TLS. Nobody reads its trace, which it would otherwise write for every call.
var providerSettings = []string{
	"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2", "PLUGIN_PROTOCOL_VERSIONS=5",
	"TF_LOG_SDK=off", "TF_LOG_PROVIDER_AWS=off", "TF_LOG_PROVIDER_GOOGLE=off",
}

// stopProvider keeps the provider's lifeline from the garbage collector, as stopBridge does.
var stopProvider func()

func startProvider(provider, logFile string) (*grpc.ClientConn, error) {
	stderr, err := os.Create(logFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stderr.Close() }()
	cmd := exec.Command(provider)
	cmd.Env, cmd.Stderr = append(os.Environ(), providerSettings...), stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		stopProvider, err = proc.Spawn(cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("starting the provider: %w", err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	handshake := strings.Split(line, "|")
	if len(handshake) < 5 || handshake[2] != "unix" {
		return nil, fmt.Errorf("the provider's handshake is %q; see %s", line, logFile)
	}
	return grpc.NewClient("unix:"+handshake[3], grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
}
