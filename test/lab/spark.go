package lab

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
)

//go:embed spark_sql.py
var sparkScript string

// Spark is a running Spark SQL session.
type Spark struct {
	*Daemon
	socket string
}

// Rows are the result of a statement. Each row is a JSON array of its values.
type Rows []string

// StartSpark starts a session on a metastore, which must not be kerberized, and on its HDFS.
func (l *Lab) StartSpark(metastore *Hive) (*Spark, error) {
	python, err := InstallPython()
	if err != nil {
		return nil, err
	}
	dir, err := l.newDir("spark")
	if err != nil {
		return nil, err
	}
	if err := writeFiles(dir, map[string]string{"spark_sql.py": sparkScript}); err != nil {
		return nil, err
	}
	s := &Spark{socket: filepath.Join(dir, "socket")}
	s.Daemon = l.newDaemon("spark", command{
		argv: []string{python, "spark_sql.py", s.socket, metastore.URL, HiveVersion, metastore.Jars},
		env:  []string{"SPARK_LOCAL_IP=" + loopback, "HADOOP_CONF_DIR=" + metastore.confDir, "PYSPARK_PYTHON=" + python},
		dir:  dir,
	}, "taking statements")
	return s, s.Start()
}

// SQL runs one statement. Spark caches a table's files: REFRESH TABLE shows it newer ones.
func (s *Spark) SQL(statement string) (Rows, error) {
	conn, err := net.Dial("unix", s.socket)
	if err != nil {
		return nil, s.failure("reach", err)
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(statement); err != nil {
		return nil, s.failure("write to", err)
	}
	var reply struct {
		Rows  Rows
		Error string
	}
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
		return nil, s.failure("read from", err)
	}
	if reply.Error != "" {
		return nil, fmt.Errorf("run in Spark:\n%s\n%.2000s", statement, reply.Error)
	}
	return reply.Rows, nil
}
