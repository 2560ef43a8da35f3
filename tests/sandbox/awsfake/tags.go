package awsfake

import (
	"maps"
	"net/http"
	"strings"
)

// tags are the tags of an EKS resource.
type tags map[string]string

func (t tags) check() error {
	if len(t) > 50 {
		return invalid("A resource can have at most 50 tags.")
	}
	for key, value := range t {
		if key == "" || len(key) > 128 || len(value) > 256 || strings.HasPrefix(strings.ToLower(key), "aws:") {
			return invalid("Tag %q is not valid: keys have 1 to 128 characters and no aws: prefix, and values at most 256.", key)
		}
	}
	return nil
}

func (c *cluster) tagsOf(arn string) *tags {
	all := map[string]*tags{c.ARN: &c.Tags}
	for _, g := range c.groups {
		all[g.ARN] = &g.Tags
	}
	for _, a := range c.addons {
		all[a.ARN] = &a.Tags
	}
	for _, entry := range c.entries {
		all[entry.ARN] = &entry.Tags
	}
	return all[arn]
}

// withTags has edit work on a copy of the tags of the resource that a request names.
func (e *EKS) withTags(edit func(tags, *http.Request) error) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		for _, c := range e.in(scopeOf(r).region) {
			var edited tags
			err := c.locked(func() error {
				current := c.tagsOf(r.PathValue("arn"))
				if current == nil {
					return nil
				}
				edited = tags{}
				maps.Copy(edited, *current)
				if err := edit(edited, r); err != nil {
					return err
				}
				*current = edited
				return nil
			})
			if edited != nil {
				return reply{"tags": edited}, err
			}
		}
		return nil, &apiError{http.StatusNotFound, "NotFoundException", "No resource found for ARN: " + r.PathValue("arn")}
	}
}

func listTags(tags, *http.Request) error { return nil }

func addTags(t tags, r *http.Request) error {
	var in struct{ Tags tags }
	if err := decode(r, &in); err != nil {
		return err
	}
	maps.Copy(t, in.Tags)
	return t.check()
}

func removeTags(t tags, r *http.Request) error {
	for _, key := range r.URL.Query()["tagKeys"] {
		delete(t, key)
	}
	return nil
}
