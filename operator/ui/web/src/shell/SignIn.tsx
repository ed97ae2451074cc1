import logo from "./logo.svg";

/** `at` is where to sign in by OIDC. Without it, the way in is the link of `remit ui`. */
export function SignIn({ at }: { at: string | undefined }) {
  const query = new URLSearchParams({ next: location.pathname + location.search });
  return (
    <main className="sign-in card stack">
      <title>Sign in · Remit</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Remit</h1>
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
