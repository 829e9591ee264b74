package sandbox

import (
	"context"
	"crypto"
	"crypto/rand"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	serverName = "diffbot"
	// selfSocket lies in the sandbox's private folder.
	selfSocket = "apiserver"
)

// endpoints are the two ways to the API server. Both need the token.
type endpoints struct {
	access Access
	// secure is on loopback, for other processes.
	secure *genericapiserver.SecureServingInfo
	// self is for the server's own clients, which it spares a TLS handshake for each informer.
	self net.Listener
	// key is an elliptic one, since an RSA key takes as long to generate as the server takes to start.
	key []byte
}

func listen() (*endpoints, error) {
	key, certificate, err := selfSigned()
	if err != nil {
		return nil, err
	}
	content, err := dynamiccertificates.NewStaticCertKeyContent(serverName, certificate, key)
	if err != nil {
		return nil, err
	}
	loopback, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	self, err := net.Listen("unix", selfSocket)
	if err != nil {
		return nil, err
	}
	return &endpoints{
		access: Access{Host: "https://" + loopback.Addr().String(), Token: rand.Text(), ServerName: serverName, Certificate: certificate},
		secure: &genericapiserver.SecureServingInfo{Listener: loopback, Cert: content},
		self:   self,
		key:    key,
	}, nil
}

// selfSigned returns a new key and its certificate, in PEM.
func selfSigned() (key, certificate []byte, err error) {
	key, err = keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, nil, err
	}
	signer, err := keyutil.ParsePrivateKeyPEM(key)
	if err != nil {
		return nil, nil, err
	}
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: serverName}, signer.(crypto.Signer))
	if err != nil {
		return nil, nil, err
	}
	certificate, err = cert.EncodeCertificates(signed)
	return key, certificate, err
}

func (e *endpoints) selfConfig() *rest.Config {
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", selfSocket) }
	return &rest.Config{
		Host:          "http://localhost",
		BearerToken:   e.access.Token,
		QPS:           -1,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		Transport:     &http.Transport{DialContext: dial, DisableCompression: true, MaxIdleConnsPerHost: 32},
	}
}

// serve answers requests until the process ends.
func (e *endpoints) serve(handler http.Handler) error {
	go func() { _ = http.Serve(e.self, handler) }()
	_, _, err := e.secure.Serve(handler, time.Second, make(chan struct{}))
	return err
}
