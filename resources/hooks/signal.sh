# Tells Okami Desktop that this agent is waiting for you. It never answers a request.
# Okami writes this file, and removes it with the hook in its CLIs view.
exec >/dev/null 2>&1
event=$(cat)
if [ -z "$OKAMI_STARTED_BY" ]; then
    printf %s "$event" | OKAMI_CALL "$PPID" &
fi
exit 0
