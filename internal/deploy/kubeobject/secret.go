package kubeobject

import (
	"encoding/base64"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// SecretData is the Late part of a Secret that holds the values.
func SecretData(values pulumi.StringMapOutput) map[string]pulumi.Input {
	return map[string]pulumi.Input{"data": pulumi.ToSecret(values.ApplyT(func(values map[string]string) map[string]string {
		encoded := map[string]string{}
		for key, value := range values {
			encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
		}
		return encoded
	}))}
}

// HiddenData keeps what is read back from a Secret secret too.
func HiddenData() pulumi.ResourceOption { return pulumi.AdditionalSecretOutputs([]string{"data"}) }
