package etcd

import "github.com/nodediag/nodediag/internal/model"

// The problems that this package names. The rule packs declare them.
const (
	certificateExpired      model.ProblemName = "CertificateExpired"
	certificateNameMismatch model.ProblemName = "CertificateNameMismatch"
	certificateRejected     model.ProblemName = "CertificateRejected"
	etcdClusterMismatch     model.ProblemName = "EtcdClusterMismatch"
	etcdMemberCutOff        model.ProblemName = "EtcdMemberCutOff"
	etcdStaleMember         model.ProblemName = "EtcdStaleMember"
	etcdDataCorrupt         model.ProblemName = "EtcdDataCorrupt"
	etcdMemberDown          model.ProblemName = "EtcdMemberDown"
	etcdNoLeader            model.ProblemName = "EtcdNoLeader"
	etcdNoSpace             model.ProblemName = "EtcdNoSpace"
	etcdQuorumLost          model.ProblemName = "EtcdQuorumLost"
	etcdSlow                model.ProblemName = "EtcdSlow"
	etcdUnreachable         model.ProblemName = "EtcdUnreachable"
	nodeAddressLost         model.ProblemName = "NodeAddressLost"
	nodeLinkDown            model.ProblemName = "NodeLinkDown"
)
