package status

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
)

type service struct {
	Spec struct {
		Type  string
		Ports []struct{ NodePort int }
	}
}

// checkProxies finds a TiProxy that the operator has put on the nodes' ports again.
func (c cluster) checkProxies(ctx context.Context, declared map[string]tidbspec.Cluster) []Row {
	const check, closed = "tiproxy.nodePorts", "closed"
	return eachDatabase(declared, func(name string, spec tidbspec.Cluster) (rows []Row) {
		if spec.TiProxy == nil || spec.Adopt != nil { // An adopted database keeps its Services as they are.
			return rows
		}
		subject, at := "database "+name, homeOf(name, spec)
		switch live, err := get[service](ctx, c, "/api/v1/namespaces/"+at.namespace+"/services/"+at.name+"-tiproxy"); {
		case apierrors.IsNotFound(err): // Another row says that TiProxy does not run.
		case err != nil:
			rows = append(rows, unknown(subject, check, err))
		case live.Spec.Type == "ClusterIP":
			rows = append(rows, compared(subject, check, closed, closed, true))
		default:
			rows = append(rows, compared(subject, check, closed, "open outside allowedCidrs, as "+live.String()+"; run `pulumi up`", false))
		}
		return rows
	})
}

func (s service) String() string {
	words := []string{s.Spec.Type}
	for _, port := range s.Spec.Ports {
		if port.NodePort != 0 {
			words = append(words, fmt.Sprint(port.NodePort))
		}
	}
	return strings.Join(words, " ")
}
