//! Two Syncthing devices that share a folder over loopback, at its fastest settings.

use std::{fs, time::Duration};

use crate::{
    Result,
    place::{Place, Server, count, installed, until},
    race::time,
    sync::{FILES, Pair},
    team::{shrunk, write_tasks},
};

const PORTS: [u16; 2] = [22001, 22002];

fn config(place: &Place, ids: &[String; 2], port: u16) -> String {
    let members: String = ids.iter().map(|id| format!(r#"<device id="{id}"/>"#)).collect();
    let device = |(id, port)| {
        format!(r#"<device id="{id}"><address>tcp://127.0.0.1:{port}</address></device>"#)
    };
    format!(
        r#"<configuration version="51">
<folder id="bench" path="{}" rescanIntervalS="3600" fsWatcherEnabled="true" fsWatcherDelayS="0.01">
{members}<pullerDelayS>0</pullerDelayS><caseSensitiveFS>true</caseSensitiveFS></folder>
{}<gui enabled="false"/>
<options><listenAddress>tcp://127.0.0.1:{port}</listenAddress>
<globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
<relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><urAccepted>-1</urAccepted>
<autoUpgradeIntervalH>0</autoUpgradeIntervalH><crashReportingEnabled>false</crashReportingEnabled>
<setLowPriority>false</setLowPriority></options>
</configuration>"#,
        place.shared("").display(),
        ids.iter().zip(PORTS).map(device).collect::<String>(),
    )
}

/// The two devices once the second has pulled everything; `None` if Syncthing is not installed.
pub fn pair() -> Result<Option<Pair>> {
    let Some(program) = installed("syncthing") else { return Ok(None) };
    let places = [Place::new()?, Place::new()?];
    let home = |place: &Place| format!("--home '{}'", place.home().display());
    let mut ids = [String::new(), String::new()];
    for (place, id) in places.iter().zip(&mut ids) {
        fs::create_dir_all(place.shared(".stfolder"))?;
        place.run(&program, &format!("generate --no-port-probing {}", home(place)))?;
        place.run(&program, &format!("device-id {}", home(place)))?.trim().clone_into(id);
    }
    for (place, port) in places.iter().zip(PORTS) {
        fs::write(place.home().join("config.xml"), config(place, &ids, port))?;
    }
    let start = |place: &Place| -> Result<Server> {
        let log = place.home().join("log");
        let flags =
            format!("--no-browser --no-restart --no-upgrade --log-file '{}'", log.display());
        let server = place.serve(&program, &format!("serve {flags} {}", home(place)))?;
        until("Syncthing has scanned its folder", Duration::from_millis(10), || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("Completed initial scan"))
        })?;
        Ok(server)
    };

    let [from, to] = places;
    write_tasks(&from.shared("tasks"), shrunk(FILES))?;
    let mut servers = vec![start(&from)?];
    let first_pull = time(|| {
        servers.push(start(&to)?);
        until("Syncthing has pulled", Duration::from_millis(200), || {
            count(&to.shared("tasks")) == shrunk(FILES)
        })
    })?;
    Ok(Some(Pair { servers, from, to, first_pull }))
}
