package model

// ProblemName identifies a problem, which a rule pack declares. People alert on
// these names, so they never change.
type ProblemName string

// EtcdPeerPrefix and a member's ID make the subject of a finding about another
// node's etcd member.
const EtcdPeerPrefix = "peer "
