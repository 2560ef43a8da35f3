package kubeadmfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type member struct {
	ID   uint64 `json:"ID"`
	Name string `json:"name"`
}

// Members names etcd's.
func (c *Cluster) Members() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for _, one := range c.members {
		names = append(names, one.Name)
	}
	return names
}

func (c *Cluster) down() []member {
	return slices.DeleteFunc(slices.Clone(c.members), func(one member) bool { return c.machines[one.Name] != nil })
}

func (c *Cluster) quorate() bool { return 2*len(c.down()) < len(c.members) }

func (c *Cluster) etcdIsWhole() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if down := c.down(); len(down) > 0 {
		return fmt.Errorf("etcd is not healthy, as %s does not answer", down[0].Name)
	}
	return nil
}

// etcdctl knows `member list` and `member remove`.
func (c *Cluster) etcdctl(pod string, command []string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	words := slices.DeleteFunc(slices.Clone(command), func(word string) bool { return strings.HasPrefix(word, "--") })
	certified := slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(word, "--cert=/etc/kubernetes/pki/etcd/") })
	if !certified || !slices.ContainsFunc(c.members, func(one member) bool { return "etcd-"+one.Name == pod }) {
		return "", errors.New("context deadline exceeded")
	}
	line := strings.Join(words, " ")
	if line == "etcdctl member list" && slices.Contains(command, "--write-out=json") {
		listing, err := json.Marshal(map[string][]member{"members": c.members})
		return string(listing), err
	}
	for i, one := range c.members {
		if line == fmt.Sprintf("etcdctl member remove %x", one.ID) {
			c.members = slices.Delete(c.members, i, i+1)
			return "Member removed\n", nil
		}
	}
	return "", fmt.Errorf("%q fails", line)
}
