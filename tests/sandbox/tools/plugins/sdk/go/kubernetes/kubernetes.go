// Package kubernetes has what the plugin's pkg/provider/yaml/v2 needs of the package of that name.
package kubernetes

// UntypedArgs is an object of any kind.
type UntypedArgs map[string]any
