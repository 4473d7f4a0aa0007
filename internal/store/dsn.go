package store

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
)

// A source is a parsed DSN. It has several hosts when it names a cluster.
type source struct {
	config  *mysql.Config
	hosts   []string
	cluster *cluster
	tls     tlsParams
	hasRoom *atomic.Bool
	vitess  *atomic.Pointer[bool] // nil until a connection has asked
}

// The driver takes one address, so a list is lifted out before it parses the rest.
var (
	driverHosts = regexp.MustCompile(`(?s)^((?:.*@)?tcp[46]?\()([^()]*)(\)/[^/]*)$`)
	urlHosts    = regexp.MustCompile(`^(mysql://(?:[^/?]*@)?)([^/?@]*)(.*)$`)
)

// In the driver's form a password may hold a question mark, and a parameter a path.
var driverQuery = regexp.MustCompile(`(?s)^(.*\)/[^/?]*)\?([^)]*)$|^(.*/[^/?]*)\?([^/]*)$`)

func cutQuery(dsn string) (rest, query string) {
	if strings.HasPrefix(dsn, "mysql://") {
		rest, query, _ = strings.Cut(dsn, "?")
		return rest, query
	}
	if parts := driverQuery.FindStringSubmatch(dsn); parts != nil {
		return parts[1] + parts[3], parts[2] + parts[4]
	}
	return dsn, ""
}

// errBadDSN leaves out the DSN and the parser's words, which may quote the password.
var errBadDSN = errors.New("the DSN is neither user:password@tcp(host:3306)/database nor mysql://user:password@host:3306/database; " +
	"in a URL, percent-encode the password")

func parseDSN(dsn string) (source, error) {
	dsn, query := cutQuery(dsn)
	query, secure, err := splitParams(query)
	if err != nil {
		return source{}, err
	}
	pattern, parse := driverHosts, mysql.ParseDSN
	if strings.HasPrefix(dsn, "mysql://") {
		pattern, parse = urlHosts, parseURL
	}
	var hosts []string
	if parts := pattern.FindStringSubmatch(dsn); parts != nil && parts[2] != "" {
		for host := range strings.SplitSeq(parts[2], ",") {
			hosts = append(hosts, withPort(strings.TrimSpace(host)))
		}
		dsn = parts[1] + hosts[0] + parts[3]
	}
	config, err := parse(dsn + "?" + strings.ReplaceAll(query, "/", "%2F"))
	if err != nil {
		return source{}, errBadDSN
	}
	if err := secure.apply(config); err != nil {
		return source{}, err
	}
	if hosts == nil {
		hosts = []string{config.Addr}
	}
	return source{config, hosts, new(cluster), secure, new(atomic.Bool), new(atomic.Pointer[bool])}, nil
}

func parseShopDSN(dsn string) (source, error) {
	s, err := parseDSN(dsn)
	if err == nil && s.config.DBName == "" {
		err = errors.New("the DSN names no database; end it with one, such as /shop")
	}
	return s, err
}

func parseURL(dsn string) (*mysql.Config, error) {
	u, err := url.Parse(dsn)
	if err != nil {
		return nil, err
	}
	config, err := mysql.ParseDSN("tcp(" + u.Host + ")/?" + u.RawQuery)
	if err != nil {
		return nil, err
	}
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	return config, nil
}

func withPort(host string) string {
	if _, _, err := net.SplitHostPort(host); err == nil {
		return host
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), "3306")
}

func (s source) withDatabase(name string) source {
	s.config = s.config.Clone()
	s.config.DBName = name
	return s
}

func (s source) dsn() string {
	config := s.config.Clone()
	config.Addr = strings.Join(s.hosts, ",")
	for _, name := range slices.Sorted(maps.Keys(s.tls)) {
		_ = config.Apply(mysql.AddParam(name, s.tls[name])) // it never fails
	}
	return config.FormatDSN()
}

// explain words a failure to connect for the operator.
func (s source) explain(err error) error {
	if number(err) == errUnknownDatabase {
		return fmt.Errorf("the server has no database %q; create it, or correct the DSN", s.config.DBName)
	}
	return fmt.Errorf("connect to %s: %w", strings.Join(s.hosts, ", "), err)
}
