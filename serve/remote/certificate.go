package remote

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/home"
)

const (
	day = 24 * time.Hour
	// validity is within the 825 days that Apple's systems allow.
	validity = 800 * day
	renewal  = 30 * day
)

// ownCertificate returns the self-signed certificate for a set of host names, and
// its file. Each set keeps its own, so a fingerprint that people have checked lasts.
func ownCertificate(dir home.Dir, names []string) (_ tls.Certificate, certFile string, _ error) {
	stem := filepath.Join(dir.Certificates(), home.Hash(strings.Join(names, " ")))
	certFile, keyFile := stem+".crt", stem+".key"
	if kept, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil && time.Until(kept.Leaf.NotAfter) > renewal {
		return kept, certFile, nil
	}
	if err := generate(slices.Concat(names, machineNames()), certFile, keyFile); err != nil {
		return tls.Certificate{}, "", fmt.Errorf("cannot make a certificate: %w", err)
	}
	made, err := tls.LoadX509KeyPair(certFile, keyFile)
	return made, certFile, err
}

// generate makes a certificate that cannot sign others, so trusting it vouches
// for its own names alone.
func generate(names []string, certFile, keyFile string) error {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "berth " + strings.ToLower(rand.Text()[:8])},
		NotBefore: time.Now().Add(-day), NotAfter: time.Now().Add(validity),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if isDomain(strings.TrimPrefix(name, "*.")) {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := writePEM(keyFile, "PRIVATE KEY", keyDER); err != nil {
		return err
	}
	return writePEM(certFile, "CERTIFICATE", certDER)
}

func writePEM(path, kind string, der []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// machineNames lists what this machine is known by, as far as it can tell.
func machineNames() []string {
	hostname, _ := os.Hostname()
	names := []string{"localhost", strings.ToLower(hostname)}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && !network.IP.IsLinkLocalUnicast() {
			names = append(names, network.IP.String())
		}
	}
	return names
}

// fingerprint is written as openssl writes it.
func fingerprint(certificate tls.Certificate) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Certificate[0])), " ", ":")
}
