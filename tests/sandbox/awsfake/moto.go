package awsfake

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
)

//go:embed moto.py
var motoScript string

// moto is the server that answers for every service not written here.
type moto struct {
	url   string
	proxy *httputil.ReverseProxy
	stop  func()
}

func startMoto(ctx context.Context, config Config) (*moto, error) {
	logFile, err := os.Create(filepath.Join(config.Dir, "moto.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = logFile.Close() }()

	cmd := exec.Command(filepath.Join(config.BinDir, "python"), "-I", "-c", motoScript)
	cmd.Env = []string{
		"HOME=" + config.Dir,
		"AWS_EC2_METADATA_DISABLED=true",
		"MOTO_IAM_LOAD_MANAGED_POLICIES=true",
		"MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"MOTO_DISABLE_GLOBAL_CORS=true",
	}
	cmd.Stderr = logFile
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stop, err := proc.Spawn(cmd)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, stop)()
	var port int
	if _, err := fmt.Fscanln(stdout, &port); err != nil {
		stop()
		output, _ := os.ReadFile(logFile.Name())
		return nil, fmt.Errorf("moto did not start: %w\n%s", err, output)
	}

	target := &url.URL{Scheme: "http", Host: fmt.Sprintf("127.0.0.1:%d", port)}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // It would log every call that a client gives up.
	return &moto{url: target.String(), proxy: proxy, stop: stop}, nil
}

func (m *moto) ec2(region string) *ec2.Client { return ec2.NewFromConfig(clientConfig(m.url, region)) }
func (m *moto) elb(region string) *elb.Client { return elb.NewFromConfig(clientConfig(m.url, region)) }
func (m *moto) iam() *iam.Client              { return iam.NewFromConfig(clientConfig(m.url, "us-east-1")) }

// hasPrincipal reports whether a role or user has exactly this ARN.
func (m *moto) hasPrincipal(ctx context.Context, arn string) bool {
	name := aws.String(path.Base(arn))
	if strings.Contains(arn, ":user/") {
		out, err := m.iam().GetUser(ctx, &iam.GetUserInput{UserName: name})
		return arn == UserARN || err == nil && aws.ToString(out.User.Arn) == arn
	}
	out, err := m.iam().GetRole(ctx, &iam.GetRoleInput{RoleName: name})
	return err == nil && aws.ToString(out.Role.Arn) == arn
}
