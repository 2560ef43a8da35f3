package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// languageHost makes the host run the program that is already built. The host is older than the
// CLI, and takes that option only as a flag.
const languageHost = `#!/bin/sh
here=$(dirname "$0")
exec "$here/host" -binary "$here/program" "$@"
`

// install lays out the commands and the Pulumi plugins that all stacks share.
func (s *Sandbox) install(program string) error {
	const (
		language   = "pulumi/plugins/language-go-v" + toolchain.LanguageVersion + "/"
		aws        = "pulumi/plugins/resource-aws-v" + toolchain.AWSVersion + "/"
		kubernetes = "pulumi/plugins/resource-kubernetes-v" + toolchain.KubernetesVersion + "/"
	)
	for link, target := range map[string]string{
		"bin/pulumi":                s.tools.Pulumi,
		"bin/aws":                   s.tools.AWSCLI,
		"bin/kubectl":               filepath.Join(s.tools.CondaBin, "kubectl"),
		language + "host":           s.tools.LanguageHost,
		language + "program":        program,
		aws + "pulumi-resource-aws": s.tools.AWSPlugin,
		kubernetes + "pulumi-resource-kubernetes": s.tools.KubernetesPlugin,
	} {
		link = filepath.Join(s.dir, link)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(target, link); err != nil {
			return fmt.Errorf("installing %s: %w", filepath.Base(link), err)
		}
	}
	return os.WriteFile(filepath.Join(s.dir, language, "pulumi-language-go"), []byte(languageHost), 0o755)
}

// environment is built from nothing but PATH, so that no real credential can be picked up.
func (s *Sandbox) environment(home string) map[string]string {
	return map[string]string{
		"PATH":   filepath.Join(s.dir, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME":   home,
		"TMPDIR": s.dir,

		"HTTP_PROXY":  s.proxy.URL,
		"HTTPS_PROXY": s.proxy.URL,
		"NO_PROXY":    "127.0.0.1,localhost",
		// With no kubeconfig, clients would try whatever listens on localhost:8080.
		"KUBERNETES_MASTER": s.proxy.URL,

		"AWS_ENDPOINT_URL":          s.aws.URL,
		"AWS_ACCESS_KEY_ID":         awsfake.AccessKeyID,
		"AWS_SECRET_ACCESS_KEY":     awsfake.SecretAccessKey,
		"AWS_EC2_METADATA_DISABLED": "true",
		"CHECKPOINT_DISABLE":        "1",
		"SANDBOX_BRIDGE":            s.tools.Bridge,
		"SANDBOX_TERRAFORM_AWS":     s.tools.TerraformAWS,

		"PULUMI_HOME":                                 filepath.Join(s.dir, "pulumi"),
		"PULUMI_BACKEND_URL":                          "file://" + home,
		"PULUMI_CREDENTIALS_PATH":                     home,
		"PULUMI_CONFIG_PASSPHRASE":                    "sandbox",
		"PULUMI_SKIP_UPDATE_CHECK":                    "true",
		"PULUMI_IGNORE_AMBIENT_PLUGINS":               "true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
		// The provider's waiters mostly sleep, so the default of four steps per core wastes time.
		"PULUMI_PARALLEL": "64",
		// Write the state once per run, failed or not. With the CRDs in it, a write per step is slow.
		"PULUMI_SKIP_CHECKPOINTS": "true",

		// The language host asks Go for the program's modules. With no go.mod here it gives up at once.
		"GOTOOLCHAIN": "local",
		"GOPROXY":     "off",
		// The engine and the plugins live for seconds, and spend much of that collecting garbage.
		"GOGC": "300",
	}
}
