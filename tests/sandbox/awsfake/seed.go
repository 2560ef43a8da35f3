package awsfake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Existing lists things that were in the account before Shoal came.
type Existing struct {
	Region, VPC string
	// Subnets maps a zone to the ID of a private subnet of VPC.
	Subnets map[string]string
	// ARNs are of roles, users, policies and KMS keys.
	ARNs    []string
	Buckets []string
	// Zones maps a hosted zone's ID to the name of a record that will go in it.
	Zones map[string]string
}

const (
	// idHeader names the ID that moto gives to the resource being created.
	idHeader = "X-Sandbox-Id"

	trustPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole",` +
		`"Principal":{"AWS":"` + Account + `","Service":["eks.amazonaws.com","ec2.amazonaws.com"]}}]}`
	allowAll = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`
)

// Seed creates what does not exist yet, under the IDs given. Whatever AWS refuses to create is
// left out, and a program that names it meets its absence.
func (s *Server) Seed(ctx context.Context, existing Existing) error {
	errs := []error{s.moto.seedVPC(ctx, existing)}
	for _, name := range existing.ARNs {
		errs = append(errs, s.moto.seedARN(ctx, name))
	}
	for _, bucket := range existing.Buckets {
		errs = append(errs, s.moto.seedBucket(ctx, existing.Region, bucket))
	}
	for id, record := range existing.Zones {
		errs = append(errs, s.moto.seedZone(ctx, id, record))
	}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		var refusal smithy.APIError
		return errors.As(err, &refusal)
	})...)
}

func (m *moto) seedVPC(ctx context.Context, existing Existing) error {
	if existing.VPC == "" {
		return nil
	}
	client := m.ec2(existing.Region)
	withID := func(id string) func(*ec2.Options) { return ec2.WithAPIOptions(smithyhttp.SetHeaderValue(idHeader, id)) }
	if _, err := client.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{existing.VPC}}); err != nil {
		if _, err := client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: aws.String("10.0.0.0/16")}, withID(existing.VPC)); err != nil {
			return err
		}
	}
	out, err := client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: filter("vpc-id", existing.VPC)})
	if err != nil {
		return err
	}
	next := len(out.Subnets)
	for _, zone := range slices.Sorted(maps.Keys(existing.Subnets)) {
		id := existing.Subnets[zone]
		if _, err := client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{id}}); err == nil {
			continue
		}
		_, err := client.CreateSubnet(ctx, &ec2.CreateSubnetInput{
			VpcId:             &existing.VPC,
			AvailabilityZone:  &zone,
			CidrBlock:         aws.String(fmt.Sprintf("10.0.%d.0/20", next*16)),
			TagSpecifications: tagged(ec2types.ResourceTypeSubnet, map[string]string{internalELBTag: "1"}),
		}, withID(id))
		if err != nil {
			return err
		}
		next++
	}
	return nil
}

func (m *moto) seedARN(ctx context.Context, text string) (err error) {
	parsed, _ := arn.Parse(text)
	kind, rest, _ := strings.Cut(parsed.Resource, "/")
	dir, name := path.Split("/" + rest)
	switch parsed.Service + ":" + kind {
	case "iam:role":
		_, err = m.iam().CreateRole(ctx, &iam.CreateRoleInput{RoleName: &name, Path: &dir, AssumeRolePolicyDocument: aws.String(trustPolicy)})
	case "iam:user":
		_, err = m.iam().CreateUser(ctx, &iam.CreateUserInput{UserName: &name, Path: &dir})
	case "iam:policy":
		_, err = m.iam().CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: &name, Path: &dir, PolicyDocument: aws.String(allowAll)})
	case "kms:key":
		describe := rawCall{service: "kms", region: parsed.Region, method: http.MethodPost, path: "/"}
		create := describe
		describe.target, describe.body = "TrentService.DescribeKey", fmt.Sprintf(`{"KeyId":%q}`, text)
		create.target, create.body, create.id = "TrentService.CreateKey", "{}", name
		err = m.ensure(ctx, describe, create)
	}
	return err
}

func (m *moto) seedBucket(ctx context.Context, region, name string) error {
	describe := rawCall{service: "s3", region: region, method: http.MethodHead, path: "/" + name}
	create := describe
	create.method = http.MethodPut
	if region != "us-east-1" {
		create.body = "<CreateBucketConfiguration><LocationConstraint>" + region + "</LocationConstraint></CreateBucketConfiguration>"
	}
	return m.ensure(ctx, describe, create)
}

// seedZone makes the zone for the record's last two labels, which holds it however deep it is.
func (m *moto) seedZone(ctx context.Context, id, record string) error {
	domain := "example.com"
	if labels := strings.Split(strings.TrimSuffix(record, "."), "."); len(labels) > 1 {
		domain = strings.Join(labels[len(labels)-2:], ".")
	}
	const zones = "/2013-04-01/hostedzone"
	describe := rawCall{service: "route53", region: "us-east-1", method: http.MethodGet, path: zones + "/" + id}
	create := rawCall{
		service: "route53", region: "us-east-1", method: http.MethodPost, path: zones, id: id,
		body: "<CreateHostedZoneRequest><Name>" + domain + "</Name><CallerReference>" + id + "</CallerReference></CreateHostedZoneRequest>",
	}
	return m.ensure(ctx, describe, create)
}

// rawCall is a call to a service whose SDK is not worth compiling for two requests.
type rawCall struct{ service, region, method, path, target, id, body string }

func (m *moto) ensure(ctx context.Context, describe, create rawCall) error {
	for _, call := range []rawCall{describe, create} {
		request, err := http.NewRequestWithContext(ctx, call.method, m.url+call.path, strings.NewReader(call.body))
		if err != nil {
			return err
		}
		request.Header.Set("Authorization",
			fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260101/%s/%s/aws4_request, Signature=0", AccessKeyID, call.region, call.service))
		request.Header.Set(idHeader, call.id)
		if call.target != "" {
			request.Header.Set("X-Amz-Target", call.target)
			request.Header.Set("Content-Type", "application/x-amz-json-1.1")
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		if response.StatusCode < http.StatusMultipleChoices {
			break
		}
	}
	return nil
}

func filter(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

func tagged(resource ec2types.ResourceType, tags map[string]string) []ec2types.TagSpecification {
	specification := ec2types.TagSpecification{ResourceType: resource}
	for key, value := range tags {
		specification.Tags = append(specification.Tags, ec2types.Tag{Key: &key, Value: &value})
	}
	return []ec2types.TagSpecification{specification}
}
