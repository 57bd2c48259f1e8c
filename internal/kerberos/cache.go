package kerberos

import (
	"fmt"
	"os"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

func loadCache(path string) (*credentials.CCache, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("kerberos.ccache: %w\n  run kinit, or set kerberos.keytab", err)
	}
	tickets := new(credentials.CCache)
	if !parses(tickets.Unmarshal, content) {
		return nil, fmt.Errorf("kerberos.ccache: %s is not a whole ticket cache\n  run kinit, or set kerberos.keytab", path)
	}
	return tickets, nil
}

// parses guards gokrb5's parsers, which panic on a short file and quote keys in their errors.
func parses(unmarshal func([]byte) error, content []byte) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	return unmarshal(content[:len(content):len(content)]) == nil
}

func cachePrincipals(path string) ([]string, error) {
	tickets, err := loadCache(path)
	if err != nil {
		return nil, err
	}
	return []string{ownerOf(tickets)}, nil
}

func ownerOf(tickets *credentials.CCache) string {
	return tickets.GetClientPrincipalName().PrincipalNameString() + "@" + tickets.GetClientRealm()
}

func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}
