// Command adapter answers as the official AWS or GCP plugin.
//
// The official plugin wraps the Terraform provider. This one reaches the same provider through
// Pulumi's dynamic bridge, so validation, replacement rules and API calls are the real ones.
// Where the bridge inside the official plugin behaves otherwise than the dynamic one, this follows the former.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
)

func main() {
	plugins := map[string]plugin{aws.name: aws, gcp.name: gcp}
	if len(os.Args) < 4 {
		log.Fatal("this is a Pulumi plugin, for the engine to start as: adapter aws|gcp TERRAFORM_PROVIDER ENGINE")
	}
	official, known := plugins[os.Args[1]]
	if !known {
		log.Fatalf("%q is not a plugin; use aws or gcp", os.Args[1])
	}
	provider, engine := os.Args[2], os.Args[len(os.Args)-1]
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(math.MaxInt32))
	pulumirpc.RegisterResourceProviderServer(server, &adapter{
		plugin: official,
		bridge: sync.OnceValues(func() (pulumirpc.ResourceProviderClient, error) { return startBridge(official, provider, engine) }),
	})
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	fmt.Println(port)
	log.Fatal(server.Serve(listener))
}

// stopBridge keeps the bridge's lifeline from the garbage collector. Exiting is what cuts it.
var stopBridge func()

func startBridge(official plugin, provider, engine string) (pulumirpc.ResourceProviderClient, error) {
	cmd := exec.Command(os.Getenv("SANDBOX_BRIDGE"), engine)
	cmd.Stderr = os.Stderr
	provider, err := startRelay(official, provider)
	if err != nil {
		return nil, fmt.Errorf("starting the relay: %w", err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if stopBridge, err = proc.Spawn(cmd); err != nil {
		return nil, fmt.Errorf("starting the bridge: %w", err)
	}
	var port int
	if _, err := fmt.Fscanln(stdout, &port); err != nil {
		stopBridge()
		return nil, fmt.Errorf("reading the bridge's port: %w", err)
	}
	conn, err := grpc.NewClient(fmt.Sprintf("127.0.0.1:%d", port),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	bridge := pulumirpc.NewResourceProviderClient(conn)
	_, err = bridge.Parameterize(context.Background(), &pulumirpc.ParameterizeRequest{
		Parameters: &pulumirpc.ParameterizeRequest_Args{Args: &pulumirpc.ParameterizeRequest_ParametersArgs{
			Args: []string{provider, "--provider-name", official.terraform, "--include", strings.Join(official.terraformNames(), ",")},
		}},
	})
	return bridge, err
}
