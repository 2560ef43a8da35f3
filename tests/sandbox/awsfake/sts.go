package awsfake

import (
	"context"
	"crypto/rand"
	"net/http"
	"path"
	"sync"
	"time"
)

// caller is who holds an access key.
type caller struct {
	// principal is the IAM user or role, and arn is how STS reports it.
	principal, arn string
}

// tokenService is STS. moto's lets anyone assume a role that does not exist, and gives its user an
// ARN that no access entry could name.
type tokenService struct {
	moto     *moto
	sessions sync.Map // access key → caller
}

func (t *tokenService) caller(accessKey string) (caller, bool) {
	if accessKey == AccessKeyID {
		return caller{principal: UserARN, arn: UserARN}, true
	}
	session, _ := t.sessions.Load(accessKey)
	found, ok := session.(caller)
	return found, ok
}

func session(role, name string) caller {
	return caller{principal: role, arn: "arn:aws:sts::" + Account + ":assumed-role/" + path.Base(role) + "/" + name}
}

func (t *tokenService) serve(ctx context.Context, q query) (any, error) {
	who, ok := t.caller(q.accessKey)
	if !ok {
		return nil, &apiError{http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid."}
	}
	switch q.action() {
	case "GetCallerIdentity":
		return struct {
			Account, Arn string
			UserID       string `xml:"UserId"`
		}{Account, who.arn, q.accessKey}, nil
	case "AssumeRole":
		return t.assumeRole(ctx, who, q.Get("RoleArn"), q.Get("RoleSessionName"))
	}
	return nil, q.unknownAction()
}

func (t *tokenService) assumeRole(ctx context.Context, who caller, role, name string) (any, error) {
	if !t.moto.hasPrincipal(ctx, role) {
		return nil, &apiError{
			http.StatusForbidden, "AccessDenied",
			"User: " + who.arn + " is not authorized to perform: sts:AssumeRole on resource: " + role,
		}
	}
	key, assumed := "SANDBOX"+rand.Text(), session(role, name)
	t.sessions.Store(key, assumed)
	return struct {
		Key     string    `xml:"Credentials>AccessKeyId"`
		Secret  string    `xml:"Credentials>SecretAccessKey"`
		Token   string    `xml:"Credentials>SessionToken"`
		Expires time.Time `xml:"Credentials>Expiration"`
		ARN     string    `xml:"AssumedRoleUser>Arn"`
	}{key, SecretAccessKey, "sandbox", time.Now().UTC().Add(time.Hour), assumed.arn}, nil
}
