package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/shop/shop/internal/dbgen"
	"github.com/shop/shop/internal/fault"
	"github.com/shop/shop/internal/store"
)

// How long a link can be used, and how long the session that it starts lasts.
const (
	AdminLinkLife    = 15 * time.Minute
	AdminSessionLife = 30 * 24 * time.Hour
)

const (
	maxMerchantName = 100
	// signedInSetting is a row that exists once someone has signed in. It outlives the sessions.
	signedInSetting = "admin-entered"
)

var (
	errLink      = fault.New(fault.Unauthorized, "this link has been used, has expired or was cut short; get a new one")
	errSignedOut = fault.New(fault.Unauthorized, "you are not signed in")
)

// A Merchant is someone who is signed in to the admin pages.
type Merchant struct {
	ID    string // of the session; nobody can sign in with it
	Name  string // as they gave it; histories show it
	Zone  *time.Location
	Since time.Time
}

// Merchants keeps the one-use links into the admin pages, and the sessions that they start.
type Merchants struct{ DB *store.DB }

// A SignInRequest is a request to trade a link for a session.
type SignInRequest struct {
	Secret string // the link's
	// Key is random, and belongs to one showing of the form. Sending that form
	// again gives the same session, so a double click does not lock its sender out.
	Key  string
	Name string
	Zone string // an IANA name
}

func digestOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// NewLink makes the secret of a link, which works once.
func (m Merchants) NewLink(ctx context.Context) (string, error) {
	secret := rand.Text()
	return secret, m.DB.AdminLinkInsert(ctx, dbgen.AdminLinkInsertParams{Digest: digestOf(secret), LifeSeconds: int64(AdminLinkLife.Seconds())})
}

// SignIn uses up a link, and gives the token of its session.
func (m Merchants) SignIn(ctx context.Context, r SignInRequest) (string, error) {
	_, badZone := ParseZone(r.Zone)
	if err := cmp.Or(fault.CheckName("name", r.Name, maxMerchantName), badZone); err != nil {
		return "", err
	}
	if len(r.Key) != len(rand.Text()) {
		return "", fault.New(fault.InvalidRequest, "the form is incomplete; open the link again")
	}
	token := hex.EncodeToString(digestOf(r.Secret + " " + r.Key))
	return token, m.DB.Transact(ctx, func(tx *store.Tx) error {
		used, err := tx.AdminLinkUse(ctx, digestOf(r.Secret))
		if err != nil {
			return err
		}
		if used == 0 {
			if _, err = tx.AdminSessionGet(ctx, digestOf(token)); errors.Is(err, sql.ErrNoRows) {
				return errLink
			}
			return err
		}
		if err := tx.SettingLock(ctx, signedInSetting); err != nil {
			return err
		}
		return tx.AdminSessionInsert(ctx, dbgen.AdminSessionInsertParams{
			Digest: digestOf(token), Name: r.Name, TimeZone: r.Zone, LifeSeconds: int64(AdminSessionLife.Seconds()),
		})
	})
}

// EverSignedIn reports whether anyone has ever signed in.
func (m Merchants) EverSignedIn(ctx context.Context) (bool, error) {
	_, err := m.DB.SettingGet(ctx, signedInSetting)
	return err == nil, store.UnlessNoRows(err)
}

// Verify gives the merchant whose session has this token.
func (m Merchants) Verify(ctx context.Context, token string) (Merchant, error) {
	if token == "" {
		return Merchant{}, errSignedOut
	}
	row, err := m.DB.AdminSessionGet(ctx, digestOf(token))
	if errors.Is(err, sql.ErrNoRows) {
		return Merchant{}, errSignedOut
	}
	return merchantFrom(row), err
}

// List gives the merchant of each session, newest first.
func (m Merchants) List(ctx context.Context) ([]Merchant, error) {
	rows, err := m.DB.AdminSessionList(ctx)
	merchants := make([]Merchant, len(rows))
	for i, row := range rows {
		merchants[i] = merchantFrom(row)
	}
	return merchants, err
}

// SetZone changes the time zone of one session.
func (m Merchants) SetZone(ctx context.Context, token, zone string) error {
	if _, err := ParseZone(zone); err != nil {
		return err
	}
	return m.DB.AdminSessionSetZone(ctx, dbgen.AdminSessionSetZoneParams{TimeZone: zone, Digest: digestOf(token)})
}

// SignOut ends a session, on every node.
func (m Merchants) SignOut(ctx context.Context, token string) error {
	return m.DB.AdminSessionDelete(ctx, digestOf(token))
}

// SignOutOne ends the session with this ID. It also ends every unused link, since that person may have made one.
func (m Merchants) SignOutOne(ctx context.Context, id string) error {
	digest, err := hex.DecodeString(id)
	if err != nil {
		return fault.New(fault.NotFound, "there is no such session")
	}
	return m.DB.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.AdminLinkDeleteAll(ctx); err != nil {
			return err
		}
		return tx.AdminSessionDelete(ctx, digest)
	})
}

// SignOutOthers ends every session but this one, and every link that could start another.
func (m Merchants) SignOutOthers(ctx context.Context, token string) error {
	return m.DB.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.AdminLinkDeleteAll(ctx); err != nil {
			return err
		}
		return tx.AdminSessionDeleteOthers(ctx, digestOf(token))
	})
}

// Sweep deletes the links and sessions that have expired.
func (m Merchants) Sweep(ctx context.Context) error {
	return errors.Join(store.ChangeInBatches(ctx, m.DB.AdminLinkPrune), store.ChangeInBatches(ctx, m.DB.AdminSessionPrune))
}

// ParseZone finds a time zone by its IANA name. "Local" is refused, since nodes may differ in it.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || len(name) > 64 {
		return nil, fault.Invalid("time_zone", "must be a name such as Europe/Berlin, America/New_York or UTC")
	}
	return zone, nil
}

func merchantFrom(row dbgen.AdminSession) Merchant {
	zone, _ := ParseZone(row.TimeZone) // UTC if this node lacks the zone, which is safe because pages name the zone that they use
	return Merchant{ID: hex.EncodeToString(row.Digest), Name: row.Name, Zone: cmp.Or(zone, time.UTC), Since: row.CreatedAt}
}
