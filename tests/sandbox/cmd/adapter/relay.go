package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/emptypb"
)

// greeter is what the bridge starts in the provider's place. It notes the bridge's certificate, and points it at the relay.
// go-plugin's handshake is core version|protocol version|network|address|protocol|certificate.
const greeter = `#!/bin/sh
printf %%s "$PLUGIN_CLIENT_CERT" >"${0%%/*}/bridge.pem"
echo '1|5|tcp|%s|grpc|%s'
exec sleep 2147483647
`

// startRelay stands between the bridge and a Terraform provider: see hideErrors and keepSchema. The provider starts at once,
// so that it is ready with the bridge. The result is a path that the bridge takes for the provider's.
func startRelay(official plugin, provider string) (string, error) {
	dir, err := os.MkdirTemp("", "relay") // It goes when the sandbox's TMPDIR does.
	if err != nil {
		return "", err
	}
	config, err := mutualTLS(filepath.Join(dir, "bridge.pem"))
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	path, certificate := filepath.Join(dir, filepath.Base(provider)), base64.RawStdEncoding.EncodeToString(config.Certificates[0].Certificate[0])
	if err := os.WriteFile(path, fmt.Appendf(nil, greeter, listener.Addr(), certificate), 0o755); err != nil {
		return "", err
	}
	started := sync.OnceValues(func() (*grpc.ClientConn, error) { return startProvider(provider, filepath.Join(dir, "provider.log")) })
	go func() { _, _ = started() }() // Each call reports the error.
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnknownServiceHandler(official.forwardTo(started)))
	go func() { _ = server.Serve(listener) }()
	return path, nil
}

// mutualTLS admits only the bridge, as go-plugin's own server does. The file is there by the time that it calls.
func mutualTLS(bridgeFile string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	own := []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}
	return &tls.Config{Certificates: own, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		bridge, err := os.ReadFile(bridgeFile)
		clients := x509.NewCertPool()
		clients.AppendCertsFromPEM(bridge)
		return &tls.Config{Certificates: own, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}, err
	}}, nil
}

const getSchema, applyChange = "/tfplugin5.Provider/GetSchema", "/tfplugin5.Provider/ApplyResourceChange"

// forwardTo passes on any call. An Empty keeps the fields that it does not know, so it can carry every message.
func (p plugin) forwardTo(started func() (*grpc.ClientConn, error)) grpc.StreamHandler {
	return func(_ any, bridge grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(bridge)
		if method == getSchema {
			if schema, err := os.ReadFile(p.schemaFile()); err == nil {
				answer := new(emptypb.Empty)
				answer.ProtoReflect().SetUnknown(schema)
				return bridge.SendMsg(answer)
			}
		}
		provider, err := started()
		if err != nil {
			return err
		}
		call, err := provider.NewStream(bridge.Context(), &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, method)
		if err != nil {
			return err
		}
		go func() {
			for request := new(emptypb.Empty); bridge.RecvMsg(request) == nil && call.SendMsg(request) == nil; {
				request = new(emptypb.Empty)
			}
			_ = call.CloseSend()
		}()
		for {
			answer := new(emptypb.Empty)
			if err := call.RecvMsg(answer); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			encoded := answer.ProtoReflect().GetUnknown()
			switch {
			case method == applyChange && p.savesFailures:
				encoded = hideErrors(encoded)
			case method == getSchema:
				if encoded, err = p.keepSchema(encoded); err != nil {
					return err
				}
			}
			answer.ProtoReflect().SetUnknown(encoded)
			if err := bridge.SendMsg(answer); err != nil {
				return err
			}
		}
	}
}
