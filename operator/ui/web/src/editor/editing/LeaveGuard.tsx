import { useEffect } from "react";
import { useBlocker } from "react-router";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { stash } from "../../shell/stash";

/** While it is mounted, leaving the page asks first. */
export function LeaveGuard({ draftKey }: { draftKey: string }) {
  const blocker = useBlocker(({ currentLocation, nextLocation }) => currentLocation.pathname !== nextLocation.pathname);
  useEffect(() => {
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
  if (blocker.state !== "blocked") return null;

  const discard = () => {
    stash(draftKey, undefined);
    blocker.proceed();
  };
  return (
    <Dialog title="Leave without saving?" onClose={blocker.reset}>
      <p>Your changes are not saved. A draft that you keep is here when you come back, until you close this tab.</p>
      <div className="actions">
        <Button look="danger" onClick={discard}>
          Discard
        </Button>
        <Button onClick={blocker.proceed}>Keep the draft and leave</Button>
        <Button look="primary" onClick={blocker.reset}>
          Stay
        </Button>
      </div>
    </Dialog>
  );
}
