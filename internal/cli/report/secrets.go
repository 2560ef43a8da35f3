package report

import (
	"regexp"
	"slices"
	"strings"
)

// Pulumi hides the secrets that it knows of, and a report shows no property's value. What is left
// is a provider or a tool that repeats a credential in a message.

const hidden = "[secret]"

var secretVariable = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIALS|_KEY|_KEY_ID)$`)

// Secrets picks the credentials out of an environment, as os.Environ gives it.
func Secrets(environment []string) []string {
	var secrets []string
	for _, entry := range environment {
		// Hiding a value such as "true" would only garble the text.
		if name, value, _ := strings.Cut(entry, "="); secretVariable.MatchString(name) && len(value) >= 6 {
			secrets = append(secrets, value)
		}
	}
	// One secret may hold another.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// The first group of each pattern is what stays.
var secretShapes = []*regexp.Regexp{
	regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)`),
	regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]+(@)`),
	regexp.MustCompile(`(?i)(\bbearer |authorization: \w+ )[\w.~+/=-]{8,}`),
	regexp.MustCompile(`()\b(?:eyJ[\w-]+\.[\w-]+\.[\w-]*|k8s-aws-v1\.[\w-]+|ya29\.[\w.-]+|gh[opsur]_\w{20,}|pul-[0-9a-f]{40}|A[KS]IA[A-Z0-9]{16})`),
	regexp.MustCompile(`(?i)((?:password|passphrase|token|secret_?access_?key|signature|key-data)(?:\\?" ?[:=] ?| = |=))(?:\\?"[^"]*"|[^\s&,;]+)`),
	// Only with a space before it, since a path that ends in such a word is followed by a remedy.
	regexp.MustCompile(`(?im)((?:^|\s)(?:password|client-key-data): )\S+`),
	regexp.MustCompile(`(?im)(^\s*token: )\S+`),
}

func redact(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	for _, shape := range secretShapes {
		text = shape.ReplaceAllString(text, "${1}"+hidden+"${2}")
	}
	return text
}
