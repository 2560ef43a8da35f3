package kube

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// exec speaks the kubelet's side of `kubectl exec`, for a command with stdout and stderr and no input.
func (c *Cluster) exec(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"}); err != nil {
		return
	}
	type opened struct {
		httpstream.Stream
		replied <-chan struct{}
	}
	const count = 3
	arrivals := make(chan opened, count)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		arrivals <- opened{stream, replied}
		return nil
	})
	if connection == nil {
		return
	}
	defer func() { _ = connection.Close() }()
	streams := map[string]httpstream.Stream{}
	for range count {
		select {
		case stream := <-arrivals:
			<-stream.replied
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-connection.CloseChan():
			return
		}
	}
	stdout, err := "", errors.New("no container runs here")
	if c.config.Exec != nil {
		stdout, err = c.config.Exec(r.PathValue("pod"), r.URL.Query()["command"])
	}
	status := metav1.Status{Status: metav1.StatusSuccess}
	if err != nil {
		status = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	_, _ = io.WriteString(streams[corev1.StreamTypeStdout], stdout)
	_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(status)
	for _, stream := range streams {
		_ = stream.Close()
	}
	<-connection.CloseChan()
}
