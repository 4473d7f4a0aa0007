package store

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// tlsParams are a DSN's wishes for TLS, by the names of MySQL's own client.
type tlsParams map[string]string

const (
	sslMode, sslCA, sslCert, sslKey = "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"

	disabled, preferred, required, verifyCA, verifyIdentity = "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"
)

// Providers copy their URLs from the clients of many languages, so each setting and mode has several spellings.
var (
	tlsSettings = map[string]string{
		"sslmode": sslMode, "ssl": sslMode, "usessl": sslMode, "sslaccept": sslMode,
		"sslca": sslCA, "sslrootcert": sslCA, "sslcert": sslCert, "sslkey": sslKey,
	}
	tlsModes = map[string]string{
		"disabled": disabled, "disable": disabled, "false": disabled, "0": disabled,
		"preferred": preferred, "prefer": preferred,
		"required": required, "require": required, "skipverify": required,
		"verifyca":       verifyCA,
		"verifyidentity": verifyIdentity, "verifyfull": verifyIdentity, "strict": verifyIdentity, "true": verifyIdentity, "1": verifyIdentity,
	}
	separators = strings.NewReplacer("-", "", "_", "")
)

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// tlsSetting gives the setting that a parameter names, or "".
func tlsSetting(name string) string { return tlsSettings[fold(name)] }

func (p tlsParams) set(setting, value string) error {
	if setting == sslMode {
		if value = tlsModes[fold(value)]; value == "" {
			return errors.New("must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
		}
	}
	if value == "" {
		return errors.New("has no value")
	}
	if earlier := p[setting]; earlier != "" && earlier != value {
		return fmt.Errorf("contradicts %s=%s; give one of them", setting, earlier)
	}
	p[setting] = value
	return nil
}

// apply sets up config's TLS. Without parameters of this kind, the driver's own tls parameter stands.
func (p tlsParams) apply(config *mysql.Config) error {
	if len(p) == 0 {
		return nil
	}
	if config.TLSConfig != "" {
		if err := p.set(sslMode, config.TLSConfig); err != nil {
			return fmt.Errorf("the DSN's parameter tls %w", err)
		}
	}
	mode := cmp.Or(p[sslMode], required)
	if mode == required && p[sslCA] != "" {
		mode = verifyCA
	}
	switch {
	case (mode == disabled || mode == preferred) && len(p) > 1:
		return fmt.Errorf("the DSN names a certificate, but with ssl-mode=%s it would protect nothing; use VERIFY_IDENTITY", mode)
	case mode == verifyCA && p[sslCA] == "":
		return errors.New("ssl-mode=VERIFY_CA needs ssl-ca, the path of the authority's PEM file; for a public authority, use VERIFY_IDENTITY")
	}
	config.TLSConfig, config.TLS, config.AllowFallbackToPlaintext = "", nil, mode == preferred
	if mode == disabled {
		return nil
	}
	var err error
	config.TLS, err = p.config(mode)
	return err
}

func (p tlsParams) config(mode string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: mode != verifyIdentity} //nolint:gosec // the DSN asks for it
	if p[sslCA] != "" {
		pem, err := os.ReadFile(p[sslCA])
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no PEM certificate", p[sslCA])
		}
	}
	if mode == verifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	if p[sslCert] != "" || p[sslKey] != "" {
		pair, err := tls.LoadX509KeyPair(p[sslCert], p[sslKey])
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key must name a client's certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// verifyChain checks who signed a certificate, and not whom it names.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}
