import type { Input } from "@pulumi/pulumi";

/** DNS names for the API, the ingress and the nodes. No change here replaces a machine. */
export interface DnsArgs {
  /** The zone that holds the records. The zone can't change later. */
  zone: string;
  /**
   * The name under which the records go, as in `api.<domain>`. Write the whole name, which must lie in the zone and
   * have at most 189 characters. The domain can't change later. The default is the zone itself.
   */
  domain?: string;
  /** The records' time to live in seconds, up to 604,800. The default is 300. */
  ttl?: Input<number>;
  /** Whether each node gets a record. The default is true. */
  nodeRecords?: boolean;
  /**
   * Not with `rfc2136`. Whether the zone exists already, and so stays after `destroy` even if it is empty. The choice
   * can't change later. The default is false.
   */
  existing?: boolean;
  /** Not with `rfc2136`. The contact address of a new zone. The default is `hostmaster@<zone>`. */
  email?: Input<string>;
  /** The zone's name servers, which are only passed on as an output. The default is those that the cloud reports. */
  nameServers?: Input<Input<string>[]>;
  /**
   * A name server of your own that takes signed updates. By default the records go to the cloud's DNS service, so
   * libvirt requires this.
   */
  rfc2136?: Input<Rfc2136Args>;
  /** Up to 500 further records in the zone. By default there are none. */
  records?: DnsRecordArgs[];
}

/** A further DNS record. */
export interface DnsRecordArgs {
  /** The record's name, which may start with `*.`. A name that does not end in the zone's is relative to `domain`. */
  name: string;
  /** An IPv4 or IPv6 address, or a whole name that the record is an alias of. The default is the ingress's address. */
  value?: string;
}

/** A name server that takes updates by RFC 2136, and the TSIG key that signs them. */
export interface Rfc2136Args {
  /** The address or host name of the zone's primary server, as seen from where Pulumi runs. */
  server: Input<string>;
  /** The server's TCP port. The default is 53. */
  port?: Input<number>;
  /** The zone that the server holds, if `dns.zone` is only a name inside it. The default is `dns.zone`. */
  zone?: Input<string>;
  /** The name of the TSIG key. */
  keyName: Input<string>;
  /**
   * The key's algorithm: `hmac-sha256`, `hmac-sha384`, `hmac-sha512`, `hmac-sha224`, `hmac-sha1` or `hmac-md5`. The
   * default is `hmac-sha256`.
   */
  algorithm?: Input<string>;
  /** The key itself, in base64. It is a secret. */
  secret: Input<string>;
}

/** The arguments of `ClusterDns`. No change here replaces a machine. */
export interface ClusterDnsArgs extends DnsArgs {
  /** The address that the record `api` points to. By default neither `api` nor `api-int` is made. */
  apiAddress?: Input<string>;
  /** The address that the record `api-int` points to. The default is `apiAddress`. */
  internalApiAddress?: Input<string>;
  /** The address that the record `ingress` points to, and `*.apps` through it. By default neither record is made. */
  ingressAddress?: Input<string>;
  /** The nodes that get a record, such as a `NodeGroup`'s `nodes`. By default there are none. */
  nodes?: DnsNodeArgs[];
}

/** A node that gets a DNS record. */
export interface DnsNodeArgs {
  /** The name of the node's group. */
  group: string;
  /** The node's number in its group. */
  number: number;
  /** The node's host name, which the record has in front of the domain. */
  name: Input<string>;
  /** The address that the record points to. */
  address: Input<string>;
}
