//go:build nohelmsdk

package buildtag

func init() { Given = append(Given, NoHelmSDK) }
