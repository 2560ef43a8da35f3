package awsfake

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// query is a request in the form-and-XML protocol of STS, Auto Scaling and EC2.
type query struct {
	scope
	url.Values
}

func (q query) action() string { return q.Get("Action") }

func (q query) unknownAction() error {
	return refuse("InvalidAction", "the sandbox's %s has no %s", q.service, q.action())
}

// list returns the values of prefix.1, prefix.2 and so on.
func (q query) list(prefix string) []string {
	var values []string
	for i := 1; q.Has(fmt.Sprintf("%s.%d", prefix, i)); i++ {
		values = append(values, q.Get(fmt.Sprintf("%s.%d", prefix, i)))
	}
	return values
}

// members returns "prefix.1.", "prefix.2." and so on, for a list of structures that all have field.
func (q query) members(prefix, field string) []string {
	var members []string
	for i := 1; q.Has(fmt.Sprintf("%s.%d.%s", prefix, i, field)); i++ {
		members = append(members, fmt.Sprintf("%s.%d.", prefix, i))
	}
	return members
}

// matches applies the filters under prefix to a resource's attributes and tags.
func (q query) matches(prefix, valuesField string, attributes, tags map[string]string) (bool, error) {
	for _, filter := range q.members(prefix, "Name") {
		name, wanted := q.Get(filter+"Name"), q.list(filter+valuesField)
		var match bool
		if key, ok := strings.CutPrefix(name, "tag:"); ok {
			value, tagged := tags[key]
			match = tagged && slices.Contains(wanted, value)
		} else if name == "tag-key" {
			match = slices.ContainsFunc(wanted, func(key string) bool { _, tagged := tags[key]; return tagged })
		} else if value, known := attributes[name]; known {
			match = slices.Contains(wanted, value)
		} else {
			return false, refuse("InvalidParameterValue", "the sandbox has no filter %q", name)
		}
		if !match {
			return false, nil
		}
	}
	return true, nil
}

// answer writes the outcome of serve. EC2 wraps results and errors differently from the others.
func (q query) answer(w http.ResponseWriter, serve func() (any, error)) {
	result, err := serve()
	path := []string{q.action() + "Response", q.action() + "Result"}
	if q.service == "ec2" {
		path = path[:1]
	}
	w.Header().Set("Content-Type", "text/xml")
	if err != nil {
		api := asAPIError(err)
		w.WriteHeader(api.status)
		result = struct{ Code, Message string }{api.code, api.message}
		path = []string{"ErrorResponse", "Error"}
		if q.service == "ec2" {
			path = []string{"Response", "Errors", "Error"}
		}
	}

	// A write fails only when the client has gone.
	element := func(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }
	outer, inner := path[:len(path)-1], path[len(path)-1]
	encoder := xml.NewEncoder(w)
	for _, name := range outer {
		_ = encoder.EncodeToken(element(name))
	}
	_ = encoder.EncodeElement(result, element(inner))
	for _, name := range slices.Backward(outer) {
		_ = encoder.EncodeToken(element(name).End())
	}
	_ = encoder.Close()
}
