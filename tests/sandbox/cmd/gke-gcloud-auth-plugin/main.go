// Command gke-gcloud-auth-plugin stands in for Google's, so that real kubeconfigs work in the sandbox.
package main

import (
	"encoding/json"
	"log"
	"os"
)

func main() {
	token := os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")
	if token == "" {
		log.Fatal("the sandbox's gke-gcloud-auth-plugin needs GOOGLE_OAUTH_ACCESS_TOKEN")
	}
	// The real one answers in this version, whichever the client asks for.
	credential := map[string]any{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": map[string]string{"token": token}}
	if err := json.NewEncoder(os.Stdout).Encode(credential); err != nil {
		log.Fatal(err)
	}
}
