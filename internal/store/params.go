package store

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// driverParams are go-sql-driver's own. It would send any other name to the server as a variable, after the login.
var driverParams = strings.Fields(`allowAllFiles allowCleartextPasswords allowFallbackToPlaintext allowNativePasswords
	allowOldPasswords charset checkConnLiveness clientFoundRows collation columnsWithAlias compress connectionAttributes
	interpolateParams loc maxAllowedPacket multiStatements parseTime readTimeout rejectReadOnly serverPubKey timeout
	timeTruncate tinyInt1IsBool tls writeTimeout`)

// fixedVariables are accepted and never sent: each connection sets them itself.
var fixedVariables = strings.Fields(`autocommit character_set_client character_set_connection character_set_results
	collation_connection completion_type innodb_lock_wait_timeout lock_wait_timeout max_execution_time max_statement_time
	net_read_timeout net_write_timeout sql_mode time_zone transaction_isolation tx_isolation wait_timeout`)

// plainName guards what errors quote: other text may be the end of a password that was not percent-encoded.
var plainName = regexp.MustCompile(`^[\w.-]+$`)

// splitParams sorts a DSN's parameters into the driver's and those about TLS, and refuses all others.
func splitParams(query string) (forDriver string, secure tlsParams, err error) {
	var kept []string
	secure = tlsParams{}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, escaped, hasValue := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(escaped)
		switch setting := tlsSetting(name); {
		case !plainName.MatchString(name) || err != nil:
			return "", nil, errBadDSN
		case !hasValue:
			return "", nil, fmt.Errorf("the DSN's parameter %s has no value", name)
		case setting != "":
			if err := secure.set(setting, value); err != nil {
				return "", nil, fmt.Errorf("the DSN's parameter %s %w", name, err)
			}
		case slices.Contains(driverParams, name), slices.Contains(fixedVariables, name):
			kept = append(kept, pair)
		default:
			return "", nil, fmt.Errorf("the DSN has the parameter %s, which shop does not know; remove it. For TLS, use ssl-mode and ssl-ca", name)
		}
	}
	return strings.Join(kept, "&"), secure, nil
}
