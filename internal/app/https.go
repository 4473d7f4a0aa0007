package app

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/gin-gonic/gin"
	"golang.org/x/net/idna"

	"github.com/shop/shop/internal/certs"
	"github.com/shop/shop/internal/weburl"
)

// HTTPSFlags make a node serve HTTPS, with certificates that it gets itself.
type HTTPSFlags struct {
	Domain        []string `placeholder:"NAME" help:"Serve HTTPS for this name, with a certificate that the shop gets and renews. This accepts the certificate authority's terms. Repeatable."`
	HTTPAddr      string   `name:"http-addr" default:":80" help:"With --domain, the address that redirects to HTTPS and answers the authority's challenges. Empty for none."`
	ACMEDirectory string   `name:"acme-directory" default:"https://acme-v02.api.letsencrypt.org/directory" help:"The certificate authority's ACME directory."`
	ACMERoot      string   `name:"acme-root" placeholder:"FILE" help:"Root certificates, in PEM, to trust when calling a private authority."`
}

var domainNames = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// validate also spells each domain as it appears in a handshake.
func (f *HTTPSFlags) validate() error {
	for i, given := range f.Domain {
		name, err := domainNames.ToASCII(strings.TrimSuffix(given, "."))
		if err != nil || !strings.Contains(name, ".") || net.ParseIP(name) != nil {
			return fmt.Errorf("--domain must be a name such as shop.example.com, not %q", given)
		}
		f.Domain[i] = name
	}
	if len(f.Domain) > 0 && (!weburl.IsHTTPS(f.ACMEDirectory) || len(f.ACMEDirectory) > 255) {
		return errors.New("--acme-directory must be an https URL of at most 255 characters")
	}
	return nil
}

func (a *App) openCertificates(context.Context) error {
	flags := a.Config.HTTPS
	if len(flags.Domain) == 0 {
		return nil
	}
	config := certs.Config{Domains: flags.Domain, Directory: flags.ACMEDirectory}
	if flags.ACMERoot != "" {
		roots, err := os.ReadFile(flags.ACMERoot)
		if err != nil {
			return fmt.Errorf("--acme-root: %w", err)
		}
		if config.Roots = x509.NewCertPool(); !config.Roots.AppendCertsFromPEM(roots) {
			return fmt.Errorf("--acme-root: %s holds no certificate in PEM", flags.ACMERoot)
		}
	}
	a.certificates = certs.New(a.DB, a.Locker, config)
	a.loops = append(a.loops, a.certificates.Run)
	return nil
}

// ServeTLS is Serve for a node with a domain. On plain, unless it is nil, it
// answers probes and challenges and redirects the rest. Both share the node's limits.
func (a *App) ServeTLS(ctx context.Context, secure, plain net.Listener) error {
	l := a.operation.limiter
	secure = tls.NewListener(l.limit(secure), a.certificates.TLSConfig())
	if plain == nil {
		return a.serve(ctx, a.Router, secure)
	}
	redirect := gin.New()
	a.mountOperation(redirect)
	answer := a.certificates.AnswerChallenges(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := url.URL{Path: "/" + strings.TrimPrefix(r.URL.Path, "/"), RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
		http.Redirect(w, r, a.Config.Site()+target.RequestURI(), http.StatusPermanentRedirect)
	}))
	redirect.NoRoute(func(c *gin.Context) {
		c.Status(http.StatusOK) // in place of Gin's 404, since a challenge's answer sets none
		answer.ServeHTTP(c.Writer, c.Request)
	})
	return a.serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil {
			redirect.ServeHTTP(w, r)
		} else {
			a.Router.ServeHTTP(w, r)
		}
	}), secure, l.limit(plain))
}
