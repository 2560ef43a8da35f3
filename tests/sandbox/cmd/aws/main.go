// Command aws stands in for `aws eks get-token`, so that real kubeconfigs work in the sandbox.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"time"
)

type credential struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Status     struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expirationTimestamp"`
	} `json:"status"`
}

func main() {
	if err := getToken(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "aws:", err)
		os.Exit(252)
	}
}

func getToken(args []string) error {
	flags := flag.NewFlagSet("aws eks get-token", flag.ContinueOnError)
	cluster := flags.String("cluster-name", "", "the EKS cluster")
	role := flags.String("role-arn", "", "a role to assume")
	flags.String("region", "", "the cluster's region")
	flags.String("output", "json", "the output format")
	for _, word := range []string{"eks", "get-token"} {
		if err := flags.Parse(args); err != nil {
			return err
		}
		if flags.Arg(0) != word {
			return errors.New("the sandbox's stand-in knows only `aws eks get-token`")
		}
		args = flags.Args()[1:]
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *cluster == "" {
		return errors.New("--cluster-name is required")
	}

	// Like the real command, answer in the version that the client asks for.
	out := credential{APIVersion: "client.authentication.k8s.io/v1beta1", Kind: "ExecCredential"}
	if info := os.Getenv("KUBERNETES_EXEC_INFO"); info != "" {
		if err := json.Unmarshal([]byte(info), &out); err != nil {
			return fmt.Errorf("KUBERNETES_EXEC_INFO: %w", err)
		}
	}
	claims := url.Values{"cluster": {*cluster}, "key": {os.Getenv("AWS_ACCESS_KEY_ID")}, "role": {*role}}
	out.Status.Token = "k8s-aws-v1." + claims.Encode()
	out.Status.Expires = time.Now().UTC().Add(14 * time.Minute).Truncate(time.Second)
	return json.NewEncoder(os.Stdout).Encode(out)
}
