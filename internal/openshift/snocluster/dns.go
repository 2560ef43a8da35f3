package snocluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const queryTries, queryTimeout = 3, 2 * time.Second

// dns asks every server, as a worker may turn to any of them. The cluster can be healthy with none
// of these records, since its installer may have given the node a resolver of its own.
func (s subject) dns(ctx context.Context) []finding {
	c, plane := s.cluster, s.cluster.ControlPlane()
	own := Addresses(plane)
	if len(own) == 0 || c.APIHost == "" || c.InternalHost == "" || c.AppsDomain == "" {
		return unknown.as("the cluster does not report its names, or an IPv4 address of %s; check the records yourself", plane.Name)
	}
	records := []struct {
		shown, asked string
		anywhere     bool
	}{
		{c.APIHost, c.APIHost, false},
		{c.InternalHost, c.InternalHost, false},
		// A name that no route has, so that only a wildcard answers.
		{"*." + c.AppsDomain, "shoal-preflight." + c.AppsDomain, s.site.IngressLoadBalancer},
	}
	var findings []finding
	for _, server := range s.site.Resolvers() {
		for _, record := range records {
			found, err := lookUp(ctx, server, record.asked)
			if err != nil {
				findings = append(findings, unknown.as("%s gave no answer for %s (%v); if this machine cannot reach it, set preflight.resolver to a server that gives the same answers", server, record.shown, err)...)
				break
			}
			stray := slices.IndexFunc(found, func(address netip.Addr) bool { return !slices.Contains(own, address) })
			switch {
			case len(found) == 0:
				findings = append(findings, failed.as("%s has no address for %s, which the workers need; add a record that points at %s", server, record.shown, own[0])...)
			case stray >= 0 && !record.anywhere:
				findings = append(findings, failed.as("%s resolves %s to %s, and the control-plane node %s has %s; correct the record", server, record.shown, found[stray], plane.Name, own[0])...)
			}
		}
	}
	return findings
}

// lookUp gives no address and no error for a name that the server says has none. The standard
// resolver will not do: it prefers this machine's hosts file, where such names often are.
func lookUp(ctx context.Context, server netip.AddrPort, host string) ([]netip.Addr, error) {
	name, err := dnsmessage.NewName(host + ".")
	if err != nil {
		return nil, err
	}
	query := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: uint16(rand.Uint32()), RecursionDesired: true},
		Questions: []dnsmessage.Question{{Name: name, Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}},
	}
	var reply dnsmessage.Message
	for range queryTries {
		if reply, err = exchange(ctx, server, query); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if reply.RCode != dnsmessage.RCodeSuccess && reply.RCode != dnsmessage.RCodeNameError {
		return nil, fmt.Errorf("it replied %s", reply.RCode)
	}
	var found []netip.Addr
	for _, answer := range reply.Answers {
		if record, isAddress := answer.Body.(*dnsmessage.AResource); isAddress {
			found = append(found, netip.AddrFrom4(record.A))
		}
	}
	return found, nil
}

func exchange(ctx context.Context, server netip.AddrPort, query dnsmessage.Message) (reply dnsmessage.Message, err error) {
	packet, err := query.Pack()
	if err != nil {
		return reply, err
	}
	connection, err := new(net.Dialer).DialContext(ctx, "udp", server.String())
	if err != nil {
		return reply, err
	}
	defer func() { _ = connection.Close() }()
	if err := connection.SetDeadline(time.Now().Add(queryTimeout)); err != nil {
		return reply, err
	}
	if _, err := connection.Write(packet); err != nil {
		return reply, err
	}
	for buffer := make([]byte, 1500); ; {
		size, err := connection.Read(buffer)
		if err != nil {
			return reply, err
		}
		if reply.Unpack(buffer[:size]) == nil && reply.Response && reply.ID == query.ID {
			return reply, nil
		}
	}
}
