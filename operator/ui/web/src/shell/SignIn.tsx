import { Notice } from "../components/Notice";
import { capitalised } from "../format/words";
import logo from "./logo.svg";

interface Props {
  /** Where to sign in by OIDC. Without it, the way in is the link of `remit ui`. */
  at: string | undefined;
  /** Why the last try has failed. */
  refusal?: string;
}

export function SignIn({ at, refusal }: Props) {
  const query = new URLSearchParams({ next: refusal ? "/" : location.pathname + location.search });
  return (
    <main className="sign-in card stack">
      <title>Sign in · Remit</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Remit</h1>
      {refusal && <Notice tone="bad">{capitalised(refusal)}.</Notice>}
      {at ? (
        <>
          <p className="muted">You will see and decide what your own Kubernetes rights allow.</p>
          <a className="button primary" href={`${at}?${query}`}>
            Sign in
          </a>
        </>
      ) : (
        <p className="muted">
          Open the link that <code>remit ui</code> printed in your terminal. It is a new one each time that it starts.
        </p>
      )}
    </main>
  );
}
