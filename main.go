// Shoal is a Pulumi program that builds Kubernetes clusters and the TiDB clusters on them.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/program"
)

func main() { pulumi.Run(program.Run) }
