// The plugin imports its own Go SDK for a few names, and so all of that SDK's 66 packages, which take minutes to compile.
// Only its components ConfigFile, ConfigGroup, Directory and helm.sh/v4:Chart use those names, and Shoal declares none of them.
module github.com/pulumi/pulumi-kubernetes/sdk/v4

go 1.26.6
