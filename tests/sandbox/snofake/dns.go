package snofake

import (
	"net"
	"net/netip"
	"strings"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"
)

// dnsServer is the site's, on loopback.
type dnsServer struct {
	listener  net.PacketConn
	domain    string
	forgotten atomic.Value
}

func serveDNS(domain string) (*dnsServer, error) {
	listener, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &dnsServer{listener: listener, domain: domain}
	go func() {
		for buffer := make([]byte, 512); ; {
			size, client, err := listener.ReadFrom(buffer)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(buffer[:size]) == nil && len(message.Questions) == 1 {
				reply, _ := s.answer(message).Pack() // It was just unpacked.
				_, _ = listener.WriteTo(reply, client)
			}
		}
	}()
	return s, nil
}

func (s *dnsServer) answer(message dnsmessage.Message) *dnsmessage.Message {
	asked := message.Questions[0].Name
	host := strings.TrimSuffix(asked.String(), "."+s.domain+".")
	message.Response, message.RCode = true, dnsmessage.RCodeNameError
	if (host == "api" || host == "api-int" || strings.HasSuffix(host, ".apps")) && s.forgotten.Load() != host {
		message.RCode, message.Answers = dnsmessage.RCodeSuccess, []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: asked, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: netip.MustParseAddr(Address).As4()},
		}}
	}
	return &message
}

// Resolver is the DNS server's address.
func (s *dnsServer) Resolver() string { return s.listener.LocalAddr().String() }

// Forget leaves one host, such as "api-int", without a record. An empty one restores it.
func (s *dnsServer) Forget(host string) { s.forgotten.Store(host) }

func (s *dnsServer) closeDNS() { _ = s.listener.Close() }
