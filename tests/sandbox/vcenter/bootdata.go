package vcenter

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	ignitionconfig "github.com/coreos/ignition/v2/config"
	"github.com/vincent-petithory/dataurl"
	"sigs.k8s.io/yaml"
)

// BootData is a VM's first-boot configuration, in either form.
type BootData struct {
	// Text is the Ignition config or the cloud-config.
	Text     string
	Hostname string
	Files    map[string]string
	// Merges are the sources of further Ignition.
	Merges []string
}

// BootData reads the form that the VM's template would: cloud-init on Ubuntu, and otherwise Ignition.
func (vm VM) BootData() (BootData, error) {
	if !strings.Contains(vm.GuestInfo[TemplateKey], "ubuntu") {
		return ReadIgnition(vm.decoded("guestinfo.ignition.config.data"))
	}
	data := BootData{Text: vm.decoded("guestinfo.userdata"), Files: map[string]string{}}
	var config struct {
		Files []struct {
			Path    string
			Content []byte
		} `json:"write_files"`
	}
	var metadata struct {
		Hostname string `json:"local-hostname"`
	}
	if !strings.HasPrefix(data.Text, "#cloud-config\n") {
		return data, errors.New("there is no cloud-config")
	}
	err := errors.Join(yaml.Unmarshal([]byte(data.Text), &config), yaml.Unmarshal([]byte(vm.decoded("guestinfo.metadata")), &metadata))
	for _, file := range config.Files {
		data.Files[file.Path] = string(file.Content)
	}
	data.Hostname = metadata.Hostname
	return data, err
}

func (vm VM) decoded(key string) string {
	text, err := base64.StdEncoding.DecodeString(vm.GuestInfo[key])
	if err != nil || vm.GuestInfo[key+".encoding"] != "base64" {
		return ""
	}
	return string(text)
}

// ReadIgnition accepts what Ignition's own parser does.
func ReadIgnition(text string) (BootData, error) {
	data := BootData{Text: text, Files: map[string]string{}}
	parsed, report, err := ignitionconfig.Parse([]byte(text))
	if err != nil || len(report.Entries) > 0 {
		return data, errors.Join(fmt.Errorf("the Ignition config is refused: %s", report), err)
	}
	for _, file := range parsed.Storage.Files {
		content, err := dataurl.DecodeString(*file.Contents.Source)
		if err != nil {
			return data, err
		}
		data.Files[file.Path] = string(content.Data)
	}
	for _, merged := range parsed.Ignition.Config.Merge {
		data.Merges = append(data.Merges, *merged.Source)
	}
	data.Hostname = cmp.Or(strings.TrimSpace(data.Files["/etc/hostname"]), "localhost")
	return data, nil
}
