// Package auth tells who is calling: API tokens, and the sessions of shoppers and merchants.
// Secrets are stored only as digests.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"github.com/shop/shop/internal/batch"
	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// A Scope is what a token may do.
type Scope string

// The scopes. Admin may do all that Orders may.
const (
	Orders Scope = "orders"
	Admin  Scope = "admin"
)

const (
	maxTokenName = 64
	// tokenCacheLife is how long a revoked token can go on working on a node.
	tokenCacheLife = time.Second
)

// A Token is a named right to call the API.
type Token struct {
	Name      string
	Scope     Scope
	CreatedBy string // empty if it is not known
	CreatedAt time.Time
	RevokedAt time.Time // zero while it works
}

// Tokens keeps and checks tokens.
type Tokens struct {
	db     *store.DB
	master digest // of the configured token; zero, which nothing hashes to, if there is none
	cache  atomic.Pointer[tokenCache]
	reload *batch.Loader[digest, *Token]
}

type digest = [sha256.Size]byte

type tokenCache struct {
	read   time.Time
	tokens map[digest]*Token
}

var (
	masterToken = &Token{Name: "SHOP_API_TOKEN", Scope: Admin}
	errToken    = fault.New(fault.Unauthorized, "send a valid token as Authorization: Bearer TOKEN; `shop token create` makes one")
)

// NewTokens reads and writes the tokens in db. master, unless empty, is an admin token that is stored nowhere.
func NewTokens(db *store.DB, master string) *Tokens {
	// The reload has its own connection: every API call waits for it, so it must not queue behind other work.
	t := &Tokens{db: db.Fork("tokens", 2)}
	if master != "" {
		t.master = sha256.Sum256([]byte(master))
	}
	t.cache.Store(&tokenCache{})
	t.reload = batch.NewLoader(t.readAll)
	return t
}

// Verify gives the token that secret belongs to. Digests are compared, so timing tells nothing of a secret.
func (t *Tokens) Verify(ctx context.Context, secret string) (*Token, error) {
	if secret == "" {
		return nil, errToken
	}
	sum := sha256.Sum256([]byte(secret))
	if sum == t.master {
		return masterToken, nil
	}
	if cache := t.cache.Load(); cache.tokens[sum] != nil && time.Since(cache.read) < tokenCacheLife {
		return cache.tokens[sum], nil
	}
	token, found, err := t.reload.Load(ctx, sum)
	if err == nil && !found {
		err = errToken
	}
	return token, err
}

// Known reports, without a query, whether secret worked when the tokens were last read. It grants nothing.
func (t *Tokens) Known(secret string) bool {
	sum := sha256.Sum256([]byte(secret))
	return sum == t.master || t.cache.Load().tokens[sum] != nil
}

func (t *Tokens) readAll(ctx context.Context, _ []digest) (map[digest]*Token, error) {
	cache := &tokenCache{read: time.Now(), tokens: map[digest]*Token{}}
	rows, err := t.db.TokenList(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if !row.RevokedAt.Valid {
			cache.tokens[digest(row.Digest)] = new(tokenFrom(row))
		}
	}
	t.cache.Store(cache)
	return cache.tokens, nil
}

// Create makes a token and returns its secret, which cannot be read again.
func (t *Tokens) Create(ctx context.Context, name string, scope Scope, createdBy string) (string, error) {
	if scope != Orders && scope != Admin {
		return "", fault.Invalid("scope", "must be orders or admin")
	}
	if err := fault.CheckName("name", name, maxTokenName); err != nil {
		return "", err
	}
	secret := "shop_" + rand.Text()
	sum := sha256.Sum256([]byte(secret))
	err := t.db.TokenInsert(ctx, dbgen.TokenInsertParams{Name: name, Digest: sum[:], Scope: string(scope), CreatedBy: createdBy})
	if store.IsDuplicate(err) {
		return "", &fault.Error{Code: fault.AlreadyExists, Field: "name", Detail: "a token has or had this name; choose another, so that histories stay clear"}
	}
	return secret, err
}

// CreateFirst makes an admin token if the shop has never had one. The secret is empty otherwise.
func (t *Tokens) CreateFirst(ctx context.Context) (string, error) {
	if t.master != (digest{}) {
		return "", nil
	}
	if tokens, err := t.List(ctx); err != nil || len(tokens) > 0 {
		return "", err
	}
	secret, err := t.Create(ctx, "first", Admin, "shop serve")
	if fault.CodeOf(err) == fault.AlreadyExists {
		return "", nil // another node is showing it
	}
	return secret, err
}

// List gives all tokens, revoked ones too, oldest first.
func (t *Tokens) List(ctx context.Context) ([]Token, error) {
	rows, err := t.db.TokenList(ctx)
	tokens := make([]Token, len(rows))
	for i, row := range rows {
		tokens[i] = tokenFrom(row)
	}
	return tokens, err
}

// Revoke ends a token, on every node within a second.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	if err := fault.CheckName("name", name, maxTokenName); err != nil {
		return err
	}
	revoked, err := t.db.TokenRevoke(ctx, name)
	t.cache.Store(&tokenCache{})
	if revoked == 0 {
		return cmp.Or[error](err, fault.New(fault.NotFound, "no working token is named %q; `shop token list` shows the names", name))
	}
	return err
}

func tokenFrom(row dbgen.Token) Token {
	return Token{Name: row.Name, Scope: Scope(row.Scope), CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt, RevokedAt: row.RevokedAt.Time}
}
