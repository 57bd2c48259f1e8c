package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"

	"bucketsink/internal/fault"
)

func loadKeytab(path string) (*keytab.Keytab, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("kerberos.keytab: %w", err)
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, content) || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("kerberos.keytab: %s is not a whole keytab\n  check it with klist -k", path)
	}
	return keys, nil
}

func keytabPrincipals(path string) ([]string, error) {
	keys, err := loadKeytab(path)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(keys.Entries))
	for i, entry := range keys.Entries {
		names[i] = entry.Principal.String()
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// ticketsFromKDC does what kinit does, in memory.
func (l *Login) ticketsFromKDC() (*credentials.CCache, error) {
	keys, err := loadKeytab(l.options.Keytab)
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(l.options.Principal, "@")
	asker := client.NewWithKeytab(name, realm, keys, cloneConfig(l.conf), client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(realm, asker.Config, asker.Credentials.CName())
	if err != nil {
		return nil, l.explain(err)
	}
	request.ReqBody.EType = heldFirst(request.ReqBody.EType, asker.Credentials)
	reply, err := asker.ASExchange(realm, request, 0)
	if err != nil {
		return nil, l.explain(err)
	}
	return asCache(&reply)
}

// heldFirst prefers the ciphers that the keytab has a key for: the KDC answers with the first it knows.
func heldFirst(ciphers []int32, own *credentials.Credentials) []int32 {
	var held, others []int32
	for _, cipher := range ciphers {
		if _, _, err := own.Keytab().GetEncryptionKey(own.CName(), own.Realm(), 0, cipher); err == nil {
			held = append(held, cipher)
		} else {
			others = append(others, cipher)
		}
	}
	return append(held, others...)
}

func asCache(reply *messages.ASRep) (*credentials.CCache, error) {
	ticket, err := reply.Ticket.Marshal()
	if err != nil {
		return nil, fmt.Errorf("encode the KDC's ticket: %w", err)
	}
	grant := reply.DecryptedEncPart
	granting := &credentials.Credential{Key: grant.Key, AuthTime: grant.AuthTime, EndTime: grant.EndTime, Ticket: ticket}
	granting.Server.PrincipalName = reply.Ticket.SName
	tickets := &credentials.CCache{Credentials: []*credentials.Credential{granting}}
	tickets.DefaultPrincipal.Realm, tickets.DefaultPrincipal.PrincipalName = reply.CRealm, reply.CName
	return tickets, nil
}

// explain names what is behind a failed login. gokrb5 keeps the KDC's code only as text.
func (l *Login) explain(err error) error {
	principal := l.options.Principal
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) })
	}
	switch cause, _ := errors.AsType[krberror.Krberror](err); {
	case cause.RootCause == krberror.NetworkingError:
		_, realm, _ := strings.Cut(principal, "@")
		kdcs := cmp.Or(strings.Join(kdcsOf(l.conf, realm), ", "), "found through DNS")
		return fmt.Errorf("log in as %s: cannot reach the KDC (%s): %w", principal, kdcs, err)
	case mentions("KRB_AP_ERR_SKEW", "clock skew"):
		return fmt.Errorf("log in as %s: this machine's clock is too far from the KDC's\n  set the clock", principal)
	case mentions("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return l.refused(fmt.Errorf("kerberos.principal: the KDC does not know %s", principal))
	case mentions("KDC_ERR_PREAUTH_FAILED", "matching key not found", "password/keytab incorrect"):
		return l.refused(fmt.Errorf("kerberos.keytab: %s lacks the current key of %s\n  export the keytab again",
			l.options.Keytab, principal))
	default:
		return fmt.Errorf("log in as %s with kerberos.keytab: %w", principal, err)
	}
}

// refused ends a job that never logged in. One that did waits for a person to mend the key.
func (l *Login) refused(err error) error {
	if l.current == nil {
		return fault.Config("%w", err)
	}
	return err
}
