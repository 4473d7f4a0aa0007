package store

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// A source is a parsed DSN. It has several hosts when it names a cluster.
type source struct {
	config  *mysql.Config
	hosts   []string
	cluster *cluster
}

// The driver takes one address, so a list is lifted out before it parses the rest.
var (
	driverHosts = regexp.MustCompile(`^((?:.*@)?tcp[46]?\()([^()]*)(\)/[^/]*)$`)
	urlHosts    = regexp.MustCompile(`^(mysql://(?:[^/?]*@)?)([^/?@]*)(.*)$`)
)

// errBadDSN leaves out the DSN and the parser's words, which may quote the password.
var errBadDSN = errors.New("the DSN is neither user:password@tcp(host:3306)/database nor mysql://user:password@host:3306/database; " +
	"in a URL, percent-encode the password")

func parseDSN(dsn string) (source, error) {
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
	config, err := parse(dsn)
	if err != nil {
		return source{}, errBadDSN
	}
	if hosts == nil {
		hosts = []string{config.Addr}
	}
	return source{config, hosts, new(cluster)}, nil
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
	config, err := mysql.ParseDSN("tcp(" + u.Host + ")/?" + u.Query().Encode())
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
	return config.FormatDSN()
}

// explain words a failure to connect for the operator.
func (s source) explain(err error) error {
	if number(err) == errUnknownDatabase {
		return fmt.Errorf("the server has no database %q; create it, or correct the DSN", s.config.DBName)
	}
	return fmt.Errorf("connect to %s: %w", strings.Join(s.hosts, ", "), err)
}
