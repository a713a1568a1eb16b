showVerdict();
showBreakdown();
showBounds();
showIdleTime();
showCodelets();
showLinks();
showMemory();
const timeline = new Timeline(makeRows(takeData("rows-data")));
showCriticalPath((start, length) => timeline.reveal(start, length));
