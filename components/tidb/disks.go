package tidb

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

func (c *TidbCluster) modifyDisks(checked pulumi.Resource) ([]pulumi.Resource, error) {
	if c.args.Disks == nil {
		return nil, nil
	}
	return c.args.Disks.Modify(c.name, c, checked)
}

func (c *TidbCluster) tagDisks(ready pulumi.Resource) error {
	if c.args.Disks == nil {
		return nil
	}
	return c.args.Disks.Tag(c.name, c, ready)
}
