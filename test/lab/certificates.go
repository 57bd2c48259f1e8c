package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"time"
)

// Certificates holds the paths of PEM files, made for one cluster.
type Certificates struct {
	CA, ClientCert, ClientKey string

	server string // key and certificate in one, as Kafka wants them
}

// identity is a certificate with its key.
type identity struct {
	template        *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

func writeCertificates(dir string) (Certificates, error) {
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "lab CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return Certificates{}, err
	}
	server, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: localhost}, DNSNames: []string{localhost}, IPAddresses: []net.IP{net.ParseIP(loopback)},
	}, ca)
	if err != nil {
		return Certificates{}, err
	}
	client, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "bucketsink"}}, ca)
	if err != nil {
		return Certificates{}, err
	}
	paths := Certificates{
		CA: filepath.Join(dir, "ca.pem"), server: filepath.Join(dir, "server.pem"),
		ClientCert: filepath.Join(dir, "client.pem"), ClientKey: filepath.Join(dir, "client.key"),
	}
	return paths, writeFiles("", map[string]string{
		paths.CA: ca.certPEM, paths.server: server.keyPEM + server.certPEM,
		paths.ClientCert: client.certPEM, paths.ClientKey: client.keyPEM,
	})
}

// issue makes a key and has signer certify it. With no signer it certifies itself.
func issue(template *x509.Certificate, signer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	id := &identity{template: template, key: key}
	if signer == nil {
		signer = id
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	certDER, err := x509.CreateCertificate(rand.Reader, template, signer.template, &key.PublicKey, signer.key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	id.certPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))
	id.keyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	return id, nil
}
