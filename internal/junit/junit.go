// Package junit writes results in the XML that CI systems read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"
)

// A Suite is a named group of cases.
type Suite struct {
	Name  string
	Cases []Case
}

// A Case passed unless one of Failure, Error and Skipped is set.
type Case struct {
	Name    string
	Elapsed time.Duration
	Failure *Problem // it ran and found a fault
	Error   *Problem // it could not run
	Skipped *Problem
	Output  string
}

// A Problem is a one-line message and any amount of detail.
type Problem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

type totals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

func (t *totals) add(c Case) {
	t.Tests++
	t.Time += seconds(c.Elapsed)
	switch {
	case c.Error != nil:
		t.Errors++
	case c.Failure != nil:
		t.Failures++
	case c.Skipped != nil:
		t.Skipped++
	}
}

type xmlCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    seconds  `xml:"time,attr"`
	Failure *Problem `xml:"failure"`
	Error   *Problem `xml:"error"`
	Skipped *Problem `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	totals
	Cases []xmlCase `xml:"testcase"`
}

// Write writes suites as one document. Characters that XML cannot hold are replaced.
func Write(w io.Writer, suites ...Suite) error {
	var root struct {
		XMLName xml.Name `xml:"testsuites"`
		totals
		Suites []xmlSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		suite := xmlSuite{Name: s.Name}
		for _, c := range s.Cases {
			root.add(c)
			suite.add(c)
			suite.Cases = append(suite.Cases, xmlCase{c.Name, s.Name, seconds(c.Elapsed), c.Failure, c.Error, c.Skipped, c.Output})
		}
		root.Suites = append(root.Suites, suite)
	}
	data, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}
