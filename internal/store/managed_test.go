package store_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"database/sql/driver"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/schema"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/testdb"
)

func wantError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

// newCertificate writes a certificate for 127.0.0.1 that is its own authority.
func newCertificate(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	wantError(t, "key", err, "")
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	wantError(t, "certificate", errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600)), "")
	return certFile, keyFile
}

func TestAServerSetUpAsProvidersDo(t *testing.T) {
	t.Parallel()
	server := testdb.NewServer(t)
	ca, key := newCertificate(t)
	otherCA, _ := newCertificate(t)
	server.Restart("--ssl-cert="+ca, "--ssl-key="+key, "--ssl-ca="+ca, "--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT")

	server.Exec("CREATE USER holder@localhost REQUIRE X509")
	server.Exec("GRANT ALL ON shop.* TO holder@localhost")
	byAddress, byName := server.DSN()+"?", strings.Replace(server.DSN(), "127.0.0.1", "localhost", 1)+"?"
	holder := "holder@tcp(" + server.Addr + ")/shop?"
	for dsn, want := range map[string]string{
		byAddress + "ssl-mode=REQUIRED":                                 "",
		byAddress + "sslmode=require":                                   "",
		byAddress + "sslMode=PREFERRED":                                 "",
		byAddress + "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + ca:             "",
		byAddress + "tls=true&sslrootcert=" + ca:                        "",
		byName + "ssl-mode=VERIFY_CA&ssl-ca=" + ca:                      "",
		holder + "ssl-ca=" + ca + "&ssl-cert=" + ca + "&ssl-key=" + key: "",
		holder + "ssl-ca=" + ca:                                         "denied",
		byName + "sslmode=verify-full&ssl-ca=" + ca:                     "x509",
		byAddress + "ssl-mode=VERIFY_CA&ssl-ca=" + otherCA:              "x509",
		byAddress + "ssl-mode=REQUIRED&ssl-ca=" + otherCA:               "x509",
		byAddress + "ssl-mode=VERIFY_IDENTITY":                          "x509",
		byAddress + "ssl=true":                                          "x509",
	} {
		db, err := store.Open(t.Context(), dsn)
		if wantError(t, dsn, err, want); err != nil {
			continue
		}
		var name, cipher string
		err = db.Conn().QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher)
		if err = errors.Join(err, db.Close()); err != nil || cipher == "" {
			t.Errorf("%s: the cipher is %q, with %v", dsn, cipher, err)
		}
	}

	wantError(t, "migrating", schema.Migrate(t.Context(), server.DSN()), "set binlog_format=ROW")
	db := testdb.Open(t, server.DSN())
	wantError(t, "a statement log", db.CheckWritable(t.Context()), "set binlog_format=ROW")
	server.Exec("SET GLOBAL binlog_format = 'ROW'")
	wantError(t, "a row log", db.CheckWritable(t.Context()), "")

	server.Restart("--innodb-read-only=1")
	wantError(t, "a lone reader", testdb.Open(t, server.DSN()).CheckWritable(t.Context()), "read-only")
	_, err := store.Open(t.Context(), "mysql://root@"+server.Addr+","+server.Addr+"/shop")
	wantError(t, "a cluster of readers", err, "read-only")
}

func TestNoLoginWithoutTheTLSThatWasAskedFor(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	// The greeting of a server that speaks protocol 4.1 and offers no TLS.
	greeting := "\x0a8.4.0\x00" + "\x01\x00\x00\x00" + "12345678\x00" + "\x00\x82"
	for _, params := range []string{"ssl-mode=REQUIRED", "sslmode=verify-full", "useSSL=true", "ssl_mode=required&allowFallbackToPlaintext=true"} {
		received := make(chan int, 1)
		go func() {
			defer close(received)
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				_, _ = conn.Write(append([]byte{byte(len(greeting)), 0, 0, 0}, greeting...))
				n, _ := conn.Read(make([]byte, 1024))
				received <- n
			}
		}()
		_, err := store.Open(t.Context(), "mysql://me:secret@"+listener.Addr().String()+"/shop?"+params)
		if n := <-received; n > 0 || !errors.Is(err, mysql.ErrNoTLS) {
			t.Errorf("%s: sent %d bytes, and got %v", params, n, err)
		}
	}
}

func TestCharacterSetsInTheDSNAreHarmless(t *testing.T) {
	for _, params := range []string{"character_set_client=latin1", "character_set_results=NULL", "character_set_connection=gbk", "collation_connection=latin1_bin"} {
		db := testdb.Open(t, withParams(testdb.DSN(t), params))
		got := testdb.Value[string](t, db, "SELECT CONCAT_WS(' ', ?, CHAR_LENGTH(?), @@character_set_results, @@collation_connection)", "羊'", "羊'")
		if got != "羊' 2 utf8mb4 utf8mb4_general_ci" {
			t.Errorf("%s: got %s", params, got)
		}
	}
}

// A readOnlyWord stands in for MariaDB 12, whose read_only is one of four words.
type readOnlyWord struct {
	driver.Connector
	word string
}

func (r readOnlyWord) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := r.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return readOnlyWordConn{conn.(store.Conn), r.word}, nil
}

type readOnlyWordConn struct {
	store.Conn
	word string
}

func (r readOnlyWordConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return r.Conn.QueryContext(ctx, strings.ReplaceAll(query, "@@global.read_only", "'"+r.word+"'"), args)
}

func TestReadOnlyAsAWord(t *testing.T) {
	for word, want := range map[string]string{"OFF": "", "ON": "read-only", "NO_LOCK": "read-only", "NO_LOCK_NO_ADMIN": "read-only"} {
		db := testdb.Open(t, testdb.DSN(t), func(c driver.Connector) driver.Connector { return readOnlyWord{c, word} })
		wantError(t, word, db.CheckWritable(t.Context()), want)
	}
}
