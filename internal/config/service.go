package config

import "fmt"

func (l *loader) buildService() {
	if _, _, ok := splitHostPort(l.HTTPListen); !ok && l.HTTPListen != "" {
		l.refuse("http.listen", fmt.Sprintf("%q is not an address to listen on", l.HTTPListen), `write ":9404" for every interface, or "127.0.0.1:9404"`)
	}
	l.adopt("log.level", l.LogLevel.UnmarshalText([]byte(l.logLevel)))
	l.LogJSON = l.logFormat == "json"
}
