package awsapi

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/wait"
)

// An instance's parts are its root volume and its first network interface. An Auto Scaling group's tags do not
// reach them. Its other volumes are the EBS driver's, and its other interfaces are the CNI's.

const (
	// filterValues is the most values that EC2 takes in a request's filters.
	filterValues = 200
	// partsTimeout is for parts that EC2 lists although they have just gone, or cannot tag yet.
	partsTimeout = time.Minute
)

func partsOf(found ec2types.Instance) []string {
	var parts []string
	for _, device := range found.BlockDeviceMappings {
		if device.Ebs != nil && aws.ToString(device.DeviceName) == aws.ToString(found.RootDeviceName) {
			parts = append(parts, aws.ToString(device.Ebs.VolumeId))
		}
	}
	for _, card := range found.NetworkInterfaces {
		if card.Attachment != nil && aws.ToInt32(card.Attachment.DeviceIndex) == 0 {
			parts = append(parts, aws.ToString(card.NetworkInterfaceId))
		}
	}
	return parts
}

// readPartTags leaves the tags unknown for a deployer whose policy lacks ec2:DescribeTags.
func (c *Cloud) readPartTags(ctx context.Context, survey Survey) error {
	tags := map[string]map[string]string{}
	for _, group := range survey {
		for _, member := range group.instances {
			for _, id := range member.parts {
				tags[id] = map[string]string{}
			}
		}
	}
	for ids := range slices.Chunk(plain.Keys(tags), filterValues) {
		pages := ec2.NewDescribeTagsPaginator(c.ec2, &ec2.DescribeTagsInput{Filters: []ec2types.Filter{{Name: new("resource-id"), Values: ids}}})
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if isDenied(err) {
				return nil
			} else if err != nil {
				return err
			}
			for _, tag := range page.Tags {
				if own := tags[aws.ToString(tag.ResourceId)]; own != nil {
					own[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
				}
			}
		}
	}
	for _, group := range survey {
		for i := range group.instances {
			group.instances[i].partTags = tags
		}
	}
	return nil
}

// unwanted has the keys to take off parts, unless the pool has them now.
func (s Settings) unwanted(before map[string]string) map[string]string {
	keys := plain.Union(before)
	for _, key := range s.Withdrawn {
		keys[key] = ""
	}
	return keys
}

func (i instance) mistagged(part string, wanted, unwanted map[string]string) bool {
	edit := editOf(i.partTags[part], wanted, unwanted)
	return len(edit.set)+len(edit.remove) > 0
}

func (g Group) hasMistaggedParts(settings Settings) bool {
	unwanted := settings.unwanted(nil)
	return slices.ContainsFunc(g.instances, func(i instance) bool {
		return i.partTags != nil && slices.ContainsFunc(i.parts, func(part string) bool { return i.mistagged(part, settings.Tags, unwanted) })
	})
}

func (c *Cloud) tagParts(ctx context.Context, now, before Settings, progress wait.Report) error {
	unwanted := now.unwanted(before.unwanted(before.Tags))
	return wait.Until(ctx, partsTimeout, progress, func(ctx context.Context) error {
		groups, err := c.groups(ctx, now.Groups)
		if err != nil {
			return wait.Permanent(err)
		}
		for _, group := range groups {
			var ids []string
			for _, member := range group.instances {
				ids = append(ids, slices.DeleteFunc(slices.Clone(member.parts), func(part string) bool { return !member.mistagged(part, now.Tags, unwanted) })...)
			}
			if err := c.tagInEC2(ctx, ids, now.Tags, unwanted); isNotFound(err) {
				return err
			} else if err != nil {
				return wait.Permanent(fmt.Errorf("tagging the root volumes and network interfaces of %s: %w", group.Name, err))
			}
		}
		return nil
	})
}
